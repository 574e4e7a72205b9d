"""The prior and a brute-force search, written apart from the product's search to check it."""

from functools import cache
from itertools import product
from math import inf, log

from vlp_asp.experiments.plain_meaning import MEANING, sure_rows
from vlp_asp.language.program import Constant


def function(primitive):
    return primitive.function or MEANING[primitive.name]


def run(program, scene, grammar):
    if isinstance(program, Constant):
        return scene if program.type == "Image" else program.value
    arguments = [run(argument, scene, grammar) for argument in program.arguments]
    return function(grammar.primitives[program.name])(*arguments)


class Reference:
    def __init__(self, grammar, examples, thresholds=()):
        self.grammar = grammar
        self.scenes = [example.scene for example in examples]
        self.labels = [example.label for example in examples]
        roles = {
            "Object": lambda scene, least: {row[0] for row in sure_rows(scene.objects, least)},
            "Property": lambda scene, least: {tag for row in sure_rows(scene.objects, least) for tag in row[1:]},
            "Action": lambda scene, least: {row[0] for row in sure_rows(scene.actions, least)},
        }
        self.constants = {
            "Image": {"IMG": 1},
            "Int": dict.fromkeys(grammar.numbers, 1),
            "Confidence": dict.fromkeys(thresholds, 1),
        }
        for type_, words in roles.items():
            self.constants[type_] = {}
            for word in {word for scene in self.scenes for word in words(scene, 0)}:
                seen = [example.label for example in examples if word in words(example.scene, 50)]
                weight = sum(seen) / sum(self.labels) * sum(seen) / len(seen) if any(seen) else 0.01
                self.constants[type_][word] = weight
        self.choices = cache(self._choices)
        self.cheapest = cache(self._cheapest)

    def _choices(self, type_, depth):
        """Log-probabilities of the constants and of the primitives, with this much depth left."""
        if depth < 1:
            return {}, {}
        constants = self.constants.get(type_, {})
        primitives = {
            name: primitive.weight
            for name, primitive in self.grammar.primitives.items()
            if primitive.result == type_ and all(any(self.choices(given, depth - 1)) for given in primitive.arguments)
        }
        total = sum(constants.values()) + sum(primitives.values())
        return tuple({label: log(weight / total) for label, weight in part.items()} for part in (constants, primitives))

    def log_prob(self, program, depth=None):
        depth = self.grammar.depth if depth is None else depth
        if isinstance(program, Constant):
            return self.choices(program.type, depth)[0][program.value]
        own = self.choices(self.grammar.primitives[program.name].result, depth)[1][program.name]
        return own + sum(self.log_prob(argument, depth - 1) for argument in program.arguments)

    def answers(self, program):
        return tuple(bool(run(program, scene, self.grammar)) for scene in self.scenes)

    def _cheapest(self, type_, depth, watched=frozenset(), operators=True):
        """The least cost of every behaviour: a value on each image, and which watched names are used."""
        constants, primitives = self.choices(type_, depth)
        best = {}
        for value, log_prob in constants.items():
            values = tuple(self.scenes) if type_ == "Image" else (value,) * len(self.scenes)
            best[values, watched & {value}] = -log_prob
        for name, log_prob in primitives.items():
            primitive = self.grammar.primitives[name]
            if primitive.is_operator and not operators:
                continue
            apply = function(primitive)
            for parts in product(*(self.cheapest(given, depth - 1, watched).items() for given in primitive.arguments)):
                values = tuple(map(apply, *(values for (values, _), _ in parts)))
                if type_ == "Scene":
                    values = tuple(tuple(map(tuple, rows)) for rows in values)
                key = values, (watched & {name}).union(*(used for (_, used), _ in parts))
                best[key] = min(best.get(key, inf), sum(cost for _, cost in parts) - log_prob)
        return best

    def rules(self, watched=frozenset()):
        """Answers, names used and cost of the cheapest rule of each behaviour."""
        return [(*key, cost) for key, cost in self.cheapest("Bool", self.grammar.depth, frozenset(watched)).items()]
