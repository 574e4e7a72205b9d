"""What a search has proven."""

from dataclasses import dataclass

from vlp_asp.text import plural


@dataclass(frozen=True)
class Proof:
    """What is known about the rule's rank. It speaks of the support images and the facts seen."""

    optimal: bool = False
    fewest_errors: bool = False
    """No rule of the grammar makes fewer errors, weighted as the objective weighs them."""
    up_to_tests: int = 0
    """Short of `optimal`: no rule with at most this many tests is better."""
    stopped: str | None = None
    """Why there is no full proof."""

    def __str__(self) -> str:
        if self.optimal:
            return "Proven best by clingo, for these support images and the facts seen in them."
        known = ["no rule can make fewer errors"] * self.fewest_errors
        known += [f"no rule of up to {plural(self.up_to_tests, 'test')} is better"] * bool(self.up_to_tests)
        return f"Not proven best: {self.stopped}." + (f" Proven: {', and '.join(known)}." if known else "")
