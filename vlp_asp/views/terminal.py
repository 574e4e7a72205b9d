"""A solution as a terminal shows it."""

from rich.console import Console
from rich.table import Column, Table

from vlp_asp.rules.result import Result
from vlp_asp.text import plural, printable
from vlp_asp.views import verdict
from vlp_asp.views.remarks import remarks

_MOST_UNLABELLED = 20
_MOST_WORDS = 40


def print_solution(solution: Result) -> None:
    console = Console(markup=False, emoji=False, highlight=False)

    def line(text: str = "", style: str | None = None) -> None:
        console.print(printable(text), style=style, soft_wrap=True)  # a wrapped program could not be copied

    def entry(name: str, text: str | None, style: str | None = None) -> None:
        if text:
            line(f"{name:12} {text}", style)

    entry("Rule", solution.program, "bold")
    entry("In English", solution.english, "bold")
    entry("Accuracy", verdict.accuracy(solution), "bold")
    entry("Caution", verdict.caution(solution), "yellow")
    line()
    first, *others = verdict.SCORE_COLUMNS
    table = Table(first, *(Column(name, justify="right") for name in others), box=None, pad_edge=False)
    for row in verdict.scores(solution):
        table.add_row(*row)
    console.print(table)
    line()
    for detail in verdict.details(solution, _MOST_WORDS):
        entry(*detail)

    if unlabelled := [answer for answer in solution.query_predictions if answer.example.label is None]:
        line()
        line(f"{plural(len(unlabelled), 'unlabelled image')}:", "bold")
        for answer in unlabelled[:_MOST_UNLABELLED]:
            line(f"  {'yes' if answer.prediction else 'no ':3}  {answer.image}")
        if len(unlabelled) > _MOST_UNLABELLED:
            line("  The report and --json have the rest.")
    for remark in remarks(solution):
        line()
        line(remark.title, "bold")
        for item in remark.items:
            line(f"  {', '.join(item.images)}{item.text}")
            if item.program:
                line(f"    {item.program}", "dim")
    line()
    entry("Seconds", ", ".join(f"{part} {seconds:.2f}" for part, seconds in solution.seconds.items()))
    if solution.folder:
        entry("Run folder", f"{solution.folder} (open report.html to see the evidence)")
