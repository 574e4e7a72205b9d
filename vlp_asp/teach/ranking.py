"""The pile in order: by how much each image resembles what is wanted, and by how firmly the fast rule answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vlp_asp.language.looks import LOOKS_MORE, phrases_in, phrases_read
from vlp_asp.language.program import Call, Constant, Program
from vlp_asp.learning.description import Clause, clauses
from vlp_asp.perception.looks.lexicon import similarities
from vlp_asp.perception.ranking import Array
from vlp_asp.runs.solution import Solution
from vlp_asp.scenes import Scene
from vlp_asp.tasks.task import Example
from vlp_asp.teach.choosing import log_odds, standard
from vlp_asp.teach.pile import Embeddings


@dataclass(frozen=True)
class Ranking:
    """Each array has a value for each image. It means something only where `known` is true."""

    known: Array
    odds: Array | None = None
    """The log-odds of yes, from the description, the labels and the pile as a whole. It needs no rule."""
    solution: Solution | None = None
    """The fast rule, which reads only embeddings."""
    similarities: Mapping[str, Array] = field(default_factory=dict)
    """To each phrase that it reads."""

    @classmethod
    def of(
        cls, embeddings: Embeddings, labels: Mapping[int, bool], phrases: Sequence[str], solution: Solution | None
    ) -> "Ranking":
        known = embeddings.known.copy()
        if not known.any():
            return cls(known)
        read = phrases_read(solution.rule.term).similarities if solution else ()
        described = [clause for phrase in phrases for clause in clauses(phrase)]
        wanted = list(dict.fromkeys([*read, *(part for clause in described for part in clause.alternatives)]))
        columns: dict[str, Array] = {}
        if wanted:
            columns.update(zip(wanted, similarities(embeddings.vectors, wanted, embeddings.embedder).T, strict=True))
        odds = _odds(embeddings.vectors, known, described, columns, labels)
        return cls(known, odds, solution, {phrase: columns[phrase] for phrase in read})

    def margins(self, term: Program | None = None) -> Array:
        """How far each image is inside the rule, or a part of it, in the pile's own spread. Below 0 is outside.

        They put images in order. The answers that users get come from the rule itself.
        """
        assert self.solution
        term = term or self.solution.rule.term
        assert isinstance(term, Call)
        if self.solution.rule.grammar.primitives[term.name].is_fitted:
            _, like, *than, threshold = term.arguments
            assert isinstance(threshold, Constant)
            score = self._sum(like) - (self._sum(*than) if term.name == LOOKS_MORE else 0)
            return np.asarray((score - int(threshold.value) - 0.5) / max(1.0, score[self.known].std()))
        first, *others = map(self.margins, term.arguments)
        if term.name == "not":
            return -first
        low, high = np.minimum(first, *others), np.maximum(first, *others)
        return {"and": low, "or": high, "xor": np.minimum(high, -low)}[term.name]

    def seen(self, number: int, example: Example) -> Example:
        """With all that the fast rule reads."""
        scene = Scene(similarities=tuple((phrase, int(row[number])) for phrase, row in self.similarities.items()))
        return replace(example, scene=scene)

    def _sum(self, phrases: Program) -> Array:
        return np.asarray(np.sum([self.similarities[phrase] for phrase in phrases_in(phrases)], axis=0))


def _odds(
    vectors: Array, known: Array, described: Sequence[Clause], columns: Mapping[str, Array], labels: Mapping[int, bool]
) -> Array | None:
    """The pile is ranked by what the description wants. Without one, it is ranked by the images marked yes."""
    places, vectors = np.cumsum(known) - 1, vectors if known.all() else vectors[known]
    labels = {int(places[number]): label for number, label in labels.items() if known[number]}
    parts = [standard(np.column_stack([columns[one][known] for one in clause.alternatives])) for clause in described]
    best = [standard(part.max(axis=1)) for part in parts]
    if wanted := [scores for scores, clause in zip(best, described, strict=True) if clause.is_wanted]:
        likeness = np.sum(wanted, axis=0)
    elif best:
        likeness = -np.max(best, axis=0)
    elif yes := [place for place, label in labels.items() if label]:
        likeness = vectors @ (vectors[yes].mean(axis=0) - vectors.mean(axis=0))
    else:
        return None
    odds = np.zeros(len(known))
    odds[known] = log_odds(vectors, likeness, np.hstack([np.zeros((len(vectors), 0)), *parts]), labels)
    return odds
