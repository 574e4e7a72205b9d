"""The tables of each part."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean

from vlp_asp.experiments.design import METHODS, Design
from vlp_asp.experiments.outcome import Result
from vlp_asp.experiments.plan import PLAIN, SAMPLED, SEARCHES, SIZES_ADDED, SYMBOLS_REMOVED, UNIFORM, size_condition
from vlp_asp.experiments.report.estimates import Estimate, Marks, by_class, differences, estimate, marks_of
from vlp_asp.experiments.report.table import Table, Value, escaped
from vlp_asp.perception.models.meter import OUTCOMES

AVERAGE = "Average"

Arm = tuple[str, str]
"""A method and a condition."""


class Tables:
    """Each part is a method of its name."""

    def __init__(self, design: Design, results: Sequence[Result]) -> None:
        self._design, self._results = design, results
        self._groups: defaultdict[tuple[str, str, str], list[Result]] = defaultdict(list)
        for result in results:
            self._groups[result.cell.entry.suite, result.cell.method, result.cell.condition].append(result)
        self._suites = list(dict.fromkeys(suite for suite, _, _ in self._groups))
        self._columns = [*self._suites, AVERAGE] if len(self._suites) > 1 else self._suites

    def accuracy(self) -> Iterator[Table]:
        methods = self._methods(PLAIN)
        note = "Balanced accuracy on the queries. The paper's Tables 1 and 3."
        rows = [self._row(method, (method, PLAIN)) for method in methods]
        yield Table("accuracy", "Accuracy", note, ["Method", *self._columns], rows)
        pairs = [(ours, rival) for ours, rival in combinations(methods, 2) if ours in SEARCHES]
        rows = [self._row(f"{ours} over {rival}", (ours, PLAIN), (rival, PLAIN)) for ours, rival in pairs]
        yield Table("leads", "Leads", "In points, on the same queries.", ["Lead", *self._columns], rows)

    def time(self) -> Iterator[Table]:
        rows: list[list[Value]] = []
        for suite, method, results in self._finished():
            attempts = {result.key: result.outcome.attempt for result in results}.values()
            if seconds := [attempt.seconds for attempt in attempts if attempt.seconds is not None]:
                rows.append([suite, method, len(seconds), round(1000 * sum(seconds))])
        note = "Of the searches alone, summed. Heap search stops at its first perfect rule, or at the time limit."
        yield Table("time", "Search time", note, ["Suite", "Method", "Searches", "Milliseconds"], rows)

    def tokens(self) -> Iterator[Table]:
        kinds = ("requests", "read", "written")
        rows: list[list[Value]] = [
            [suite, method, *(round(fmean(result.outcome.tokens[kind] for result in results)) for kind in kinds)]
            for suite, method, results in self._finished()
            if any(result.outcome.tokens["requests"] for result in results)
        ]
        note = "The mean for a task, cached or not. Each prompt counts as if it were sent alone. The paper's Table 2."
        yield Table("tokens", "Tokens", note, ["Suite", "Method", "Requests", "Tokens read", "Tokens written"], rows)

    def weights(self) -> Iterator[Table]:
        rows = self._contrasts(UNIFORM, "weighted")
        note = "Symbols weighted by their occurrence, against uniform ones. The paper's Table 4."
        yield Table("weights", "Symbol weights", note, ["Method", *self._columns], rows)

    def decoding(self) -> Iterator[Table]:
        rows = self._contrasts(SAMPLED, "greedy")
        note = "Greedy replies, against those sampled with each seed. The paper's Table 5."
        yield Table("decoding", "Decoding", note, ["Method", *self._columns], rows)

    def parsing(self) -> Iterator[Table]:
        counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for result in {result.key: result for result in self._results if result.cell.condition == PLAIN}.values():
            for prompt, outcomes in result.outcome.readings.items():
                counts[result.cell.entry.suite, f"{result.cell.method}: {prompt}"].update(outcomes)
        rows: list[list[Value]] = [
            [*place, *(own[outcome] for outcome in OUTCOMES), 100 - 100 * own["failed"] / own.total()]
            for place, own in counts.items()
        ]
        note = "Replies by how they were read. The paper's Table 6."
        header = ["Suite", "Prompt", *map(str.capitalize, OUTCOMES), "Parse rate"]
        yield Table("parsing", "Parse rates", note, header, rows)

    def symbols(self) -> Iterator[Table]:
        from vlp_asp.experiments.report.hits import ROLES, hits

        rows: list[list[Value]] = []
        for suite, method, results in self._finished():
            if method in SEARCHES:
                found: defaultdict[str, list[tuple[str, bool]]] = defaultdict(list)
                for result in results:
                    entry = result.cell.entry
                    found[entry.task.name] += hits(entry.concept, result.outcome.attempt.symbols)
                rows.append([f"{suite}: {method}"])
                for roles in (*([role] for role in ROLES), ROLES):
                    tasks = [[hit for role, hit in words if role in roles] for words in found.values()]
                    rates = [[[fmean(task)]] for task in tasks if task]
                    rows[-1].append(estimate([rates]) if rates else None)
        note = (
            "The share of a true concept's words that have a dictionary form in common with some symbol. "
            "A synonym is a miss. The paper's Figure 12."
        )
        yield Table("symbols", "Symbol hit rates", note, ["Suite and method", *ROLES, "All"], rows)

    def support(self) -> Iterator[Table]:
        conditions = [size_condition(size) for size in sorted(set(self._design.sizes))]
        rows = [
            [f"{suite}: {method}", *(self._estimate([suite], (method, condition)) for condition in conditions)]
            for suite in self._suites
            for method in METHODS
            if (suite, method, conditions[0]) in self._groups
        ]
        note = f"On the tasks that have {conditions[-1]}, with the same queries throughout. The paper's Figure 4."
        yield Table("support", "Support images", note, ["Suite and method", *conditions], rows)

    def edits(self) -> Iterator[Table]:
        edits = (SIZES_ADDED, SYMBOLS_REMOVED)
        rows = [
            self._row(f"{method}, {condition}", (method, condition))
            for method in self._methods(*edits)
            for condition in (PLAIN, *edits)
            if method in self._methods(condition)
        ]
        removed = escaped(", ".join(self._design.forbid)) or "none, since `--forbid` names none"
        note = f"The size questions are added, or symbols are removed: {removed}. The paper's Figure 5."
        yield Table("edits", "DSL edits", note, ["Method", *self._columns], rows)

    def closing(self) -> Iterator[Table]:
        """What follows the parts."""
        failed = {
            (result.key, result.cell.entry.task.name): result for result in self._results if result.outcome.failure
        }
        note = "Each scores 50 above, unless its task cannot be read at all. The next run tries them again."
        rows: list[list[Value]] = [[result.place, result.outcome.failure] for result in failed.values()]
        yield Table("failures", "Failed cells", note, ["Cell", "Cause"], rows)
        if "accuracy" in self._design.parts:
            methods = self._methods(PLAIN)
            tasks: defaultdict[tuple[str, str], defaultdict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
            for result in self._results:
                if result.cell.condition == PLAIN:
                    tasks[result.cell.entry.suite, result.cell.entry.task.name][result.cell.method].append(result)
            rows = [
                [*task, *(_mean(own[method]) for method in methods), next(iter(own.values()))[0].outcome.attempt.rule]
                for task, own in tasks.items()
            ]
            note = "The mean over seeds, and the first method's rule for the first seed."
            yield Table("tasks", "Tasks", note, ["Suite", "Task", *methods, "Rule"], rows)

    def _methods(self, *conditions: str) -> list[str]:
        present = {method for _, method, condition in self._groups if condition in conditions}
        return [method for method in METHODS if method in present]

    def _finished(self) -> Iterator[tuple[str, str, list[Result]]]:
        for (suite, method, condition), results in self._groups.items():
            if condition == PLAIN and (finished := [result for result in results if not result.outcome.failure]):
                yield suite, method, finished

    def _contrasts(self, condition: str, plain: str) -> list[list[Value]]:
        return [
            row
            for method in self._methods(condition)
            for row in (
                self._row(f"{method}, {condition}", (method, condition)),
                self._row(f"{method}, lead of {plain}", (method, PLAIN), (method, condition)),
            )
        ]

    def _row(self, name: str, arm: Arm, less: Arm | None = None) -> list[Value]:
        columns = [*([suite] for suite in self._suites), self._suites][: len(self._columns)]
        return [name, *(self._estimate(suites, arm, less) for suites in columns)]

    def _estimate(self, suites: Sequence[str], arm: Arm, less: Arm | None = None) -> Estimate | None:
        """None unless every one of the suites has a figure."""
        marks = [self._marks(suite, arm) for suite in suites]
        if less:
            marks = [differences(own, self._marks(suite, less)) for suite, own in zip(suites, marks, strict=True)]
        return estimate([list(map(by_class, own.values())) for own in marks]) if all(marks) else None

    def _marks(self, suite: str, arm: Arm) -> dict[str, Marks]:
        """A method that failed throughout has no figure, rather than one of 50."""
        results = self._groups.get((suite, *arm), [])
        return {} if all(result.outcome.failure for result in results) else marks_of(results)


def _mean(results: Sequence[Result]) -> Value:
    if all(result.outcome.failure for result in results):
        return "failed" if results else None
    return 100 * fmean(result.balanced_accuracy for result in results)
