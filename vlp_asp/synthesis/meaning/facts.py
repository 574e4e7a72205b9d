"""Scenes and programs, spelled in ASP."""

from collections.abc import Iterable, Iterator

from vlp_asp.asp import encoding, quoted
from vlp_asp.language.grammar import Grammar, asp_name
from vlp_asp.language.grammar_file import load_grammar
from vlp_asp.language.program import BOOL, IMAGE, PERCENTAGE, STEP_TYPES, SYMBOL_TYPES, Call, Constant, Program
from vlp_asp.scenes import COLOURS, Scene

FALSE, TRUE = BOOLEANS = Constant(BOOL, "false"), Constant(BOOL, "true")

BOX_SCALE = 1000


def spelled(program: Program) -> str:
    if isinstance(program, Call):
        return f"{asp_name(program.name)}({','.join(map(spelled, program.arguments))})"
    if program.type == IMAGE:
        return "img"
    return quoted(program.value) if isinstance(program.value, str) and program.type != BOOL else str(program.value)


def scene_facts(image: int, scene: Scene) -> Iterator[str]:
    """One line a row."""
    for rows, head, tag in ((scene.objects, "object", "property"), (scene.actions, "action", "participant")):
        for number, row in enumerate(rows, start=1):
            first, *tags = row.weighed()
            line = f"{head}({image},{number},{quoted(first[0])},{first[1]})."
            for word, confidence in tags:
                line += f" {tag}({image},{number},{quoted(word)},{confidence})."
            if row.box and head == "object":
                line += f" box({image},{number},{','.join(str(round(side * BOX_SCALE)) for side in row.box)})."
            yield line
    for predicate, pairs in (("similarity", scene.similarities), ("answered", scene.answers)):
        if pairs:
            yield " ".join([f"{predicate}({image},{quoted(phrase)},{number})." for phrase, number in pairs])


def meaning_files(grammar: Grammar) -> dict[str, str]:
    """The encodings of the grammar's built-in primitives."""
    return {name: encoding(name) for name in grammar.encodings}


def step_facts(constants: Iterable[Constant]) -> list[str]:
    """The lengths that the steps among the constants stand for."""
    steps = ((type_, PERCENTAGE.fullmatch(str(value))) for type_, value in constants if type_ in STEP_TYPES)
    lengths = sorted((type_, int(step[1]) * BOX_SCALE // 100, step[0]) for type_, step in steps if step)
    return [f"step({asp_name(type_)},{quoted(step)},{length})." for type_, length, step in lengths]


def context_facts(grammar: Grammar) -> list[str]:
    """What a primitive's meaning may rest on, whichever calls are asked for and whatever is forbidden."""
    facts = [f"is_a({quoted(word)},{quoted(kind)})." for word, kind in grammar.kinds]
    if grammar.has_formulas:
        shades = (word for word in grammar.vocabulary.properties if word.casefold().split()[-1] in COLOURS)
        facts.append(f"colour_word({';'.join(map(quoted, sorted({*COLOURS, *shades})))}).")
    if grammar.asp:
        from vlp_asp.language.user_asp import function_names

        members = {t: grammar.with_kinds(set(own)) for t, own in zip(SYMBOL_TYPES, grammar.vocabulary, strict=True)}
        for type_, words in (*members.items(), *grammar.enumerations.items()):
            facts += [f"member({asp_name(type_)},{quoted(word)})." for word in sorted(words)]
        facts += [f"member(int,{number})." for number in grammar.numbers]
        facts.append("member(scene,get_objects(img)). member(scene,get_actions(img)).")
        called = function_names(grammar.asp)
        built_in = dict(load_grammar("default").primitives)
        if grammar.has_formulas:
            built_in |= load_grammar("spatial").primitives
            facts += step_facts(Constant(type_, word) for type_, own in grammar.enumerations.items() for word in own)
        facts += [f"primitive({primitive.atom})." for primitive in built_in.values() if primitive.atom in called]
    return facts
