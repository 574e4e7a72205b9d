"""The meaning and prior of formulas, and a search over all of them, written apart from the product to check it."""

from functools import cache
from itertools import permutations, product
from math import dist, inf, log, perm

from tests.reference import MEANING, Reference
from vlp_asp.language.program import Constant

COLOURS = {"red", "green", "blue"}


def _box(row):
    return [round(1000 * side) for side in row.box]


def _centre(row):
    left, top, right, bottom = _box(row)
    return (left + right) // 2, (top + bottom) // 2


def _area(row):
    left, top, right, bottom = _box(row)
    return (right - left) * (bottom - top)


def _length(step):
    return 10 * int(step[:-1])


def _in_part(row, side, share):
    x, y = _centre(row)
    reach = {"left": x, "right": 1000 - x, "top": y, "bottom": 1000 - y, "middle": 2 * max(abs(x - 500), abs(y - 500))}
    return reach[side] < _length(share)


def _aligned(*rows):
    (x1, y1), (x2, y2), (x3, y3) = points = list(map(_centre, rows))
    longest = max(dist(one, other) for one in points for other in points)
    return abs((x2 - x1) * (y3 - y1) - (x3 - x1) * (y2 - y1)) // 30 <= longest


def _within(inner, outer):
    return all(a - 10 <= b for a, b in zip((*outer[:2], *inner[2:]), (*inner[:2], *outer[2:]), strict=True))


def _colours(row):
    return COLOURS & set(row.tags)


CONDITIONS = {
    "any": lambda row: True,
    "is": lambda row, kind: row.head == kind,
    "has": lambda row, tag: tag in row.tags,
    "in_part": _in_part,
    "larger_than": lambda row, size: _area(row) > _length(size) ** 2,
    "smaller_than": lambda row, size: _area(row) <= _length(size) ** 2,
    "left_of": lambda a, b: _centre(a)[0] < _centre(b)[0],
    "above": lambda a, b: _centre(a)[1] < _centre(b)[1],
    "near": lambda a, b, step: dist(_centre(a), _centre(b)) <= _length(step),
    "touching": lambda a, b: all(_box(p)[i] <= _box(q)[i + 2] + 10 for p, q in ((a, b), (b, a)) for i in (0, 1)),
    "inside": lambda a, b: _within(_box(a), _box(b)) and _area(a) < _area(b),
    "larger": lambda a, b: _area(a) > _area(b),
    "same_row": lambda a, b: abs(_centre(a)[1] - _centre(b)[1]) <= 30,
    "same_column": lambda a, b: abs(_centre(a)[0] - _centre(b)[0]) <= 30,
    "aligned": _aligned,
    "same_kind": lambda a, b: a.head == b.head,
    "different_kind": lambda a, b: a.head != b.head,
    "same_colour": lambda a, b: bool(_colours(a) & _colours(b)),
    "different_colour": lambda a, b: bool(_colours(a) and _colours(b) and not _colours(a) & _colours(b)),
}


def meets(condition, objects):
    """A condition is a name and its words. `objects` has a row for each variable."""
    name, *words = condition
    return CONDITIONS[name](*(objects.get(word, word) for word in words))


def variables_in(conditions):
    return sorted({word for _, *words in conditions for word in words if word in tuple("ABCD")})


def decide(quantifier, number, premise, found, rows):
    """`found` has the choices of objects that meet the conditions, as positions with the subject's first."""
    subjects = {choice[0] for choice in found}
    if quantifier == "every":
        return all(place in subjects for place, row in enumerate(rows) if meets(premise, {premise[1]: row}))
    return {"exists": bool(found), "at_least": len(subjects) >= number, "exactly": len(subjects) == number}[quantifier]


def holds(program, scene):
    if program.name in MEANING:
        return MEANING[program.name](*(holds(argument, scene) for argument in program.arguments))
    rest = program.arguments[1:]
    number = next((one.value for one in rest if isinstance(one, Constant)), 0)
    stated = [(one.name, *(word.value for word in one.arguments)) for one in rest if not isinstance(one, Constant)]
    names = list(dict.fromkeys(variables_in(stated[:1]) * (program.name == "every") + variables_in(stated)))
    rows, choices = scene.objects, list(permutations(range(len(scene.objects)), len(names)))
    found = [
        c for c in choices if all(meets(one, {v: rows[i] for v, i in zip(names, c, strict=True)}) for one in stated)
    ]
    return found == choices if program.name == "for_all" else decide(program.name, number, stated[0], found, rows)


class Formulas:
    """For a grammar whose only tests are formulas, which can stand at every level of a rule."""

    def __init__(self, grammar, examples):
        self.grammar, self.scenes = grammar, [example.scene for example in examples]
        self.constants = Reference(grammar, examples).constants
        self.constants |= {type_: dict.fromkeys(words, 1) for type_, words in grammar.enumerations.items()}
        self.conditions = cache(self._conditions)

    def _conditions(self, size, quantifier=""):
        """Each with its cost."""
        usable = [p for p in self.grammar.primitives.values() if p.result == "Condition"]
        usable = [p for p in usable if quantifier == "for_all" or p.arguments.count("Variable") <= size]
        costs = {}
        for primitive in usable:
            arity = primitive.arguments.count("Variable")
            ways = 1 if quantifier == "for_all" else perm(size, arity)
            weights = [self.constants[type_] for type_ in primitive.arguments[arity:]]
            for variables, words in product(permutations("ABCD"[:size], arity), product(*weights)):
                cost = log(sum(p.weight for p in usable) / primitive.weight * ways)
                cost += sum(log(sum(of.values()) / of[word]) for of, word in zip(weights, words, strict=True))
                costs[primitive.name, *variables, *words] = cost + (log(2) if quantifier in ("exists", "list") else 0)
        return costs

    def tests(self, quantifier, most):
        """The answers, the names and the cost of every formula that costs no more, without the quantifier's own."""
        limit = min(len(self.constants["Variable"]), {"exists": 4, "for_all": 3}.get(quantifier, 2))
        numbers = [number for number in self.grammar.numbers if number > 0]
        for size in range(1, limit + 1):
            spent = 0 if quantifier == "for_all" else log(sum(4.0 ** (size - k) for k in range(1, limit + 1)))
            heads = [(0, None, 0)]
            if quantifier == "every":
                heads = [(0, premise, cost) for premise, cost in self.conditions(1).items()]
            elif quantifier in ("at_least", "exactly"):
                heads = [(number, None, log(len(numbers))) for number in numbers]
            for number, premise, cost in heads:
                yield from self._formulas(quantifier, size, number, premise, spent + cost, most)

    def _formulas(self, quantifier, size, number, premise, spent, most):
        options = list(self.conditions(size, "for_all" if quantifier == "for_all" else "list").items())
        every = [set(permutations(range(len(scene.objects)), size)) for scene in self.scenes]

        def extend(start, chosen, found, spent):
            for place, (condition, cost) in enumerate(options[start:], start):
                if spent + cost <= most:
                    stated = [*chosen, condition]
                    left = [own & met for own, met in zip(found, self._meeting(condition, size), strict=True)]
                    if len(variables_in(stated)) == size:
                        cases = zip(left, every, self.scenes, strict=True)
                        answers = tuple(
                            own == whole
                            if quantifier == "for_all"
                            else decide(quantifier, number, premise, own, s.objects)
                            for own, whole, s in cases
                        )
                        yield answers, {word for one in stated for word in one}, spent + cost
                    if quantifier != "for_all":
                        yield from extend(place + 1, stated, left, spent + cost)

        return extend(0, [premise] if premise else [], every, spent)

    @cache  # noqa: B019 - it lives for one test
    def _meeting(self, condition, size):
        return [
            {
                choice
                for choice in permutations(range(len(scene.objects)), size)
                if meets(condition, {name: scene.objects[i] for name, i in zip("ABCD", choice, strict=False)})
            }
            for scene in self.scenes
        ]

    def rules(self, most, watched=frozenset()):
        """The least cost of each behaviour that has a rule of at most this cost: answers, and watched names used."""
        boolean = [p for p in self.grammar.primitives.values() if p.result == "Bool"]
        quantifiers = [p for p in boolean if not p.is_operator]
        tests = {}
        for p in quantifiers:
            for answers, names, cost in self.tests(p.name, most - log(sum(q.weight for q in quantifiers) / p.weight)):
                key = p.name, answers, watched & names
                tests[key] = min(tests.get(key, inf), cost)
        best = {}
        for height in range(3, self.grammar.depth + 1):
            usable = boolean if best else quantifiers
            own = {p.name: log(sum(q.weight for q in usable) / p.weight) for p in usable}
            offers = [((answers, names), own[name] + cost) for (name, answers, names), cost in tests.items()]
            below = sorted(best.items(), key=lambda item: item[1])
            for p in (p for p in usable if p.is_operator and height > 3):
                for parts in _affordable(below, len(p.arguments), most - own[p.name]):
                    answers = tuple(map(MEANING[p.name], *(answers for (answers, _), _ in parts)))
                    names = frozenset().union(*(names for (_, names), _ in parts))
                    offers.append(((answers, names), own[p.name] + sum(cost for _, cost in parts)))
            best = {}
            for key, cost in offers:
                best[key] = min(best.get(key, inf), cost)
        return best


def _affordable(items, count, most):
    for item in items if count else ():
        if item[1] > most:
            return
        yield from ((item, *rest) for rest in _affordable(items, count - 1, most - item[1]))
    if not count:
        yield ()
