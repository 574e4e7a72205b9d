"""Running clingo on files, within a time limit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import clingo

from vlp_asp.asp import reported
from vlp_asp.synthesis.clock import Clock

Files = Mapping[str, str]
"""The text of each, by name."""

SHORTEST = "--const=ties=shortest"
"""Makes search_costs.lp take the rule with the fewest nodes among the best."""

_TICK = 0.05
_STAGE_SHARE = 1 / 3


class Answer(NamedTuple):
    """The last answer set so far."""

    shown: list[str] | None
    """Its atoms. None if there is none."""
    penalties: dict[int, int]
    """By priority, the highest first."""
    exhausted: bool


def ground(files: Files, options: Sequence[str], place: str = "the search") -> clingo.Control:
    with reported(place) as logger:
        control = clingo.Control(["--warn=none", *options], logger)
        for text in files.values():
            control.add(text)
        control.ground([("base", [])])
    return control


def answers(
    files: Files, options: Sequence[str], seconds: float, enough: Mapping[int, int] | None = None
) -> Iterator[Answer]:
    """Better and better answers, until clingo ends, the time is up, or one has the penalties that are `enough`."""
    clock = Clock(seconds)
    return _solve(ground(files, options), clock, (), enough)


def whole_answers(files: Files, seconds: float) -> Iterator[Answer]:
    """The same for the files of a run without its presolve."""
    clock = Clock(seconds)
    return deepening_answers(ground(files, [SHORTEST]), clock)


def deepening_answers(control: clingo.Control, clock: Clock, first: clingo.Symbol | None = None) -> Iterator[Answer]:
    """For a search that has no bound: shallow trees come first, and the best of them bounds the deeper ones.

    Before all that come the answer sets that have the `first` atom.
    """
    atoms = control.symbolic_atoms
    closed: dict[clingo.Symbol, list[tuple[clingo.Symbol, bool]]] = {}
    for slot, level in (atom.symbol.arguments for atom in atoms.by_signature("slot", 2)):
        if (opened := clingo.Function("open", [slot])) in atoms:
            closed.setdefault(level, []).append((opened, False))
    stages = [*(closed[level] for level in sorted(closed)[1:]), []]
    if first is not None:
        stages = [[(first, True)], *([*stage, (first, False)] for stage in stages)]
    best = Answer(None, {}, exhausted=False)
    for stage in stages:
        is_last = stage is stages[-1]
        for answer in _solve(control, clock if is_last else clock.share(_STAGE_SHARE), stage):
            best = (best if answer.shown is None else answer)._replace(exhausted=is_last and answer.exhausted)
            yield best
        if best.penalties:
            bound = ",".join(map(str, best.penalties.values()))
            control.configuration.solve.opt_mode = f"opt,{bound}"  # type: ignore[union-attr]


def until_stopped(answers: Iterator[Answer]) -> Iterator[Answer]:
    """Those that another process sends before the time limit stops it."""
    with suppress(TimeoutError):
        yield from answers


def _solve(
    control: clingo.Control,
    clock: Clock,
    assumptions: Sequence[tuple[clingo.Symbol, bool]],
    enough: Mapping[int, int] | None = None,
) -> Iterator[Answer]:
    latest = reported_last = Answer(None, {}, exhausted=False)

    def keep(model: clingo.Model) -> bool:
        nonlocal latest
        penalties = dict(zip(model.priority, model.cost, strict=True))
        latest = Answer(list(map(str, model.symbols(shown=True))), penalties, exhausted=False)
        return penalties != enough

    with control.solve(assumptions, on_model=keep, async_=True) as handle:
        while not handle.wait(max(0.001, min(_TICK, clock.left))):
            if clock.expired:
                handle.cancel()
            elif latest is not reported_last:
                reported_last = latest
                yield reported_last
        exhausted = bool(handle.get().exhausted)
    yield latest._replace(exhausted=exhausted)
