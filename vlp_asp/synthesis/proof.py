"""What a search has proven, and who proved it."""

from dataclasses import dataclass

from vlp_asp.text import plural


@dataclass(frozen=True)
class Proof:
    """What is known about the rule's rank, in this grammar and vocabulary, on the facts seen in the support images."""

    optimal: bool = False
    fewest_errors: bool = False
    """No rule makes fewer errors, weighted as the objective weighs them."""
    up_to_tests: int = 0
    """Short of `optimal`: no rule with at most this many tests is better."""
    stopped: str | None = None
    """Why there is no full proof."""
    among: str | None = None
    """What constraints demand of the rules that it is compared with, such as "use cat"."""
    tests: int | None = None
    """How many distinct tests the presolve began with. None if it had no part."""
    tests_left: int | None = None
    """How many of them it left for clingo, if the proof is complete."""

    def __str__(self) -> str:
        scope = "in this grammar and vocabulary"
        if self.among:
            scope = f"among the rules that {self.among}, {scope}"
        if self.optimal:
            return f"Proven best {scope}, for the facts seen in the support images. {self._provers}"
        sentences = [f"Not proven best: {self.stopped}."]
        if self.tests is not None:
            sentences.append("It is the best rule that a heuristic search and clingo had found by then.")
        known = []
        if self.fewest_errors:
            known.append("no rule makes fewer errors")
        if self.up_to_tests:
            known.append(f"no rule of up to {plural(self.up_to_tests, 'test')} is better")
        if known:
            sentences.append(f"Proven {scope}: {', and '.join(known)}.")
        return " ".join(sentences)

    @property
    def _provers(self) -> str:
        if self.tests is None or self.tests_left is None or self.tests == self.tests_left:
            return "Clingo searched all the rules."
        return (
            f"The presolve ruled out all but {self.tests_left:,} of {plural(self.tests, 'test')}, "
            "and clingo searched all the rules that can be built from those left."
        )
