"""The sources of evidence. Each takes the evidence so far, and returns it with more that a rule can read."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import comb
from unicodedata import normalize

from vlp_asp.errors import LanguageError, TaskError, VlpError
from vlp_asp.language.chain import grammar_chain
from vlp_asp.language.formula import is_geometric
from vlp_asp.language.looks import ANSWERS_YES, LOOKS_MORE, phrases_in
from vlp_asp.language.program import SYMBOL_TYPES, Call
from vlp_asp.learning.description import has_logic, sides
from vlp_asp.learning.evidence import Evidence
from vlp_asp.learning.fitted_tests import A_LEFT_OUT_ERROR, BESIDE_GOOD_WORDS, Offer, described, fitted_looks
from vlp_asp.learning.standing import standing
from vlp_asp.learning.steering import given_symbols
from vlp_asp.perception.forecast import Workload
from vlp_asp.perception.pictures import has_pixels
from vlp_asp.perception.probing.words import mentioned
from vlp_asp.rules.needs import reads_scenes, usable
from vlp_asp.scenes import LONGEST_WORD, MOST_SYMBOLS, SymbolCounts, Vocabulary, canonical, is_unnamed, is_word
from vlp_asp.synthesis.meaning.measuring import found, measure_notes
from vlp_asp.text import some

Source = Callable[[Evidence], Evidence]

FEW_LABELLINGS = 20
"""Three images of each class can be labelled in only so many ways."""


def sources(evidence: Evidence) -> list[Source]:
    """The cheapest first: what the grammar reads, and then what each grammar that it goes on to does."""
    options, scenes = evidence.options, [example.scene for example in evidence.task.support]
    if options.fast:
        return [looks_alone]
    if options.paper or (options.settings.server and None in scenes):
        return [facts_and_looks]
    placed = None in scenes or any(row.box for scene in scenes if scene for row in scene.objects)
    further = [grammar for grammar in grammar_chain(evidence.grammar)[1:] if placed or not grammar.has_formulas]
    return [facts_and_looks, *(partial(further_grammar, grammar.name) for grammar in further)]


def facts_and_looks(evidence: Evidence) -> Evidence:
    evidence.perceiver.announce(_workload(evidence))
    return _steered(_seen(_without_luck(_with_looks(_with_facts(evidence)))))


def looks_alone(evidence: Evidence) -> Evidence:
    grammar = evidence.grammar
    if LOOKS_MORE not in grammar.primitives:
        raise LanguageError(f'--fast needs looks, and the grammar {grammar.name} has none. Add: include "looks"')
    if evidence.options.objective == "accuracy" and not evidence.options.describe:
        raise VlpError("--fast has only fitted looks, and --objective accuracy uses none. Add --describe, or drop one.")
    slow = [name for name, one in grammar.primitives.items() if one.kind in ("ask", "asp") or reads_scenes([one])]
    # Over a few noisy looks, xor only explains one odd image away, in a rule that should have said "or". And where a
    # description says what is unwanted, a look holds that against what is wanted, and "not" only turns it around.
    misleading = {"xor", "not"} if any(all(sides(phrase)) for phrase in _phrases(evidence)) else {"xor"}
    unused = [*slow, ANSWERS_YES, *(misleading - set(evidence.options.require))]
    return _steered(_seen(_with_looks(replace(evidence, grammar=grammar.without(unused)))))


def further_grammar(name: str, evidence: Evidence) -> Evidence:
    """The images are seen anew, as that grammar reads them. The looks carry over."""
    further = _with_facts(Evidence.of(evidence.task, replace(evidence.options, grammar=name), evidence.perceiver))
    offers = {test: offer for test, offer in evidence.offers.items() if test.name in further.grammar.primitives}
    considered = evidence.considered.union(further.considered)
    return _seen(replace(further, offers=offers, considered=considered, notes=evidence.notes + further.notes))


def _workload(evidence: Evidence) -> Workload:
    task, options, grammar = evidence.task, evidence.options, evidence.grammar
    primitives = usable(grammar.without(options.forbid))
    support, queries = (sum(example.scene is None for example in part) for part in (task.support, task.query))
    counts = grammar.symbols if reads_scenes(primitives) else SymbolCounts(0, 0, 0)
    asks = bool(options.describe) or any(primitive.kind == "ask" for primitive in primitives)
    return Workload(support, support + queries, counts, asks)


def _with_facts(evidence: Evidence) -> Evidence:
    """Chooses the vocabulary: the user's words, those of written scenes, and those that the model finds."""
    support = found(evidence.task.support, evidence.grammar)
    evidence = _with_checked_boxes(replace(evidence, task=replace(evidence.task, support=tuple(support))))
    task, options, grammar = evidence.task, evidence.options, evidence.grammar
    words = grammar.vocabulary.union(given_symbols(options.symbols))
    if evidence.perceiver.is_restored or not all(example.scene for example in task.support):
        grammar = replace(grammar, sees_only_vocabulary=not evidence.perceiver.has_boxes)
    given, considered, trial = words, Vocabulary(), None
    if reads_scenes(usable(grammar.without(options.forbid))):
        written = Vocabulary.of(example.scene for example in task.support if example.scene)
        if evidence.perceiver.is_restored:
            written = written._replace(objects=tuple(word for word in written.objects if not is_unnamed(word)))
        given = words = words.union(written)
        if unwritten := [example for example in task.support if example.scene is None]:
            discovered, considered, trial = evidence.perceiver.discover(
                unwritten, grammar.symbols, _words_of(_phrases(evidence)), evidence.steering.forbid
            )
            words = words.union(discovered)
            if not any(words):
                raise TaskError(f"{task.path or task.name}: the model found no words. Give some with --symbols.")
    for own, type_ in zip(words, SYMBOL_TYPES, strict=True):
        if len(own) > MOST_SYMBOLS:
            raise TaskError(f"The scenes have {len(own):,} {type_} symbols, and the limit is {MOST_SYMBOLS:,}.")
    notes = (*evidence.notes, *_near_duplicates(words))
    grammar = replace(grammar, vocabulary=words)
    return replace(evidence, grammar=grammar, given=given, considered=considered, trial=trial, notes=notes)


def _with_looks(evidence: Evidence) -> Evidence:
    """Written scenes get looks only if the user asks for them, or they come from a run that had some."""
    options, support, perceiver = evidence.options, evidence.task.support, evidence.perceiver
    phrases, asked_for = _phrases(evidence), bool(options.fast or options.describe)
    if phrases and not evidence.grammar.has_fitted:
        raise LanguageError(
            f'--describe needs looks, and the grammar {evidence.grammar.name} has none. Add: include "looks"'
        )
    if missing := [example.name for example in support if asked_for and not has_pixels(example)]:
        raise TaskError(f"--fast and --describe look at the images themselves, and these have none: {some(missing)}.")
    by_default = not options.paper and not options.settings.server
    by_default &= all(one.scene is None or (one.scene.similarities and has_pixels(one)) for one in support)
    if not evidence.grammar.has_fitted or not (asked_for or by_default):
        return evidence
    allowed = evidence.grammar.primitives.keys() - evidence.steering.forbid
    offers, facts = dict[Call, Offer](), standing(evidence)
    given = [word for words in given_symbols(options.symbols) for word in words]
    for phrase in [*phrases, *given] if options.fast else phrases:  # With --fast, a word can be tested in no other way.
        offers |= described(support, perceiver, phrase, allowed, evidence.steering.forbid)
    if LOOKS_MORE in allowed and options.objective != "accuracy":
        own = given_symbols(options.symbols).union(_words_of(phrases))
        added = [word for words in own for word in words if word not in evidence.steering.forbid]
        good_words = any(map(has_logic, phrases)) or facts.is_confirmed
        price = BESIDE_GOOD_WORDS if good_words else A_LEFT_OUT_ERROR
        offers |= fitted_looks(support, perceiver, phrases, added, evidence.steering.forbid, price)
    if not options.fast:
        offers = {test: offer.beside_facts(facts.doubt) for test, offer in offers.items()}
    return replace(evidence, offers={test: offer for test, offer in offers.items() if test.name in allowed})


def _without_luck(evidence: Evidence) -> Evidence:
    """Among so many words, one fits a handful of photos whatever they show. The user's steering still has its say."""
    task, options = evidence.task, evidence.options
    steered = any(given_symbols(options.symbols)) or options.require or options.constraints
    if steered or not evidence.offers or not evidence.trial:
        return evidence
    if comb(len(task.labels), sum(task.labels)) > FEW_LABELLINGS or evidence.perceiver.sees_drawings(task.support):
        return evidence
    tests = frozenset(name for name, one in evidence.grammar.primitives.items() if reads_scenes([one]))
    note = "With so few images some word always fits by luck, so the rule uses only looks. Label more to use facts."
    return replace(evidence, unsearched=tests, notes=(*evidence.notes, note))


def _seen(evidence: Evidence) -> Evidence:
    seen = evidence.with_words(Vocabulary())
    if not seen.grammar.has_measures:
        return seen
    return replace(seen, notes=(*seen.notes, *measure_notes(seen.prior(), seen.support)))


def _steered(evidence: Evidence) -> Evidence:
    """Checks that the names in --forbid, --require and the constraints mean something."""
    names = [phrase for test in evidence.offers for phrase in phrases_in(test)]
    names += [name for grammar in grammar_chain(evidence.steering.grammar) for name in grammar.primitives]
    if evidence.offers or any(evidence.considered):  # A forbidden word was never tried, so it is not known.
        names += evidence.steering.forbid
    final = all(example.scene for example in evidence.task.support)
    notes = evidence.steering.check(evidence.grammar.vocabulary, final=final, phrases=names)
    return replace(evidence, notes=(*evidence.notes, *notes))


def _with_checked_boxes(evidence: Evidence) -> Evidence:
    """A scene without boxes would fail every condition on geometry, so either all have them or none is asked."""
    task, grammar = evidence.task, evidence.grammar
    geometric = [name for name, primitive in grammar.primitives.items() if is_geometric(primitive)]
    if not set(geometric) - evidence.steering.forbid:
        return evidence
    if all(one.scene and not any(row.box for row in one.scene.objects) for one in task.support):
        note = "The written scenes have no boxes, so the conditions on place and size are left out."
        return replace(evidence, grammar=grammar.without(geometric), notes=(*evidence.notes, note))
    if bare := [one.name for one in (*task.support, *task.query) if one.scene and one.scene.lacks_boxes]:
        raise TaskError(f"Some scenes have boxes, but not {some(bare)}. Give their objects boxes, or remove them.")
    return evidence


def _phrases(evidence: Evidence) -> list[str]:
    phrases = list(dict.fromkeys(canonical(" ".join(text.split())) for text in evidence.options.describe))
    if not all(map(is_word, phrases)):
        raise VlpError(f"--describe takes a phrase of 1 to {LONGEST_WORD} characters.")
    return phrases


def _words_of(phrases: list[str]) -> Vocabulary:
    words = Vocabulary()
    for phrase in phrases:
        words = words.union(mentioned(f"{phrase}."))
    return words


def _near_duplicates(vocabulary: Vocabulary) -> Iterator[str]:
    for words in vocabulary:
        first: dict[str, str] = {}
        for word in words:
            if (other := first.setdefault(normalize("NFKC", word).rstrip(".,"), word)) != word:
                yield f"'{other}' and '{word}' are two different symbols. If they are one, spell them alike."
