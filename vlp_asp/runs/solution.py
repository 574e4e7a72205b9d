"""What `solve` and `check` return."""

from vlp_asp.rules.result import Result


class Solution(Result):
    """A result that can show itself."""

    def __repr__(self) -> str:
        return f"Solution({self.program!r}, errors={self.errors}, optimal={self.optimal})"

    def _repr_html_(self) -> str:
        from vlp_asp.views.report import notebook_html

        return notebook_html(self)

    def print(self) -> None:
        """As the command line does."""
        from vlp_asp.views.terminal import print_solution

        print_solution(self)
