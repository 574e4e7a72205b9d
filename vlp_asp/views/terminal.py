"""A solution as a terminal shows it."""

from rich.console import Console
from rich.table import Column, Table

from vlp_asp.rules.result import Result
from vlp_asp.text import plural, printable
from vlp_asp.views.remarks import CONFUSION_COLUMNS, confusion_rows, probability, remarks

_MOST_UNLABELLED = 20


def print_solution(solution: Result) -> None:
    console = Console(markup=False, emoji=False, highlight=False)

    def line(text: str = "", style: str | None = None) -> None:
        console.print(printable(text), style=style, soft_wrap=True)  # a wrapped program could not be copied

    line(f"Rule         {solution.program}", "bold")
    line(f"In English   {solution.english}", "bold")
    line(f"Probability  {probability(solution.log_prob)}")
    if solution.objective != "none":
        line(f"Objective    {solution.objective}")
        line(f"Proof        {solution.proof}", "green" if solution.optimal else "yellow")
    line()
    table = Table(*(Column(name, justify="right" if name else "left") for name in CONFUSION_COLUMNS), box=None)
    table.pad_edge = False
    for row in confusion_rows(solution):
        table.add_row(*row)
    console.print(table)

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
            line(f"  {item.text}")
            if item.program:
                line(f"    {item.program}", "dim")
    line()
    line("Seconds      " + ", ".join(f"{part} {seconds:.2f}" for part, seconds in solution.seconds.items()))
    if solution.folder:
        line(f"Run folder   {solution.folder} (open report.html to see the evidence)")
