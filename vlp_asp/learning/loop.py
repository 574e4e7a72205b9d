"""Perception and search in turn, and what can then be said of the rule."""

from collections.abc import Sequence
from time import perf_counter

from vlp_asp import uncertainty
from vlp_asp.errors import LanguageError
from vlp_asp.language.program import BOOL
from vlp_asp.learning.session import Session
from vlp_asp.rules.prediction import Prediction
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.objective import PRICE, Objective
from vlp_asp.synthesis.proof import Proof
from vlp_asp.synthesis.synthesize import Synthesis, synthesize


def learn(session: Session) -> tuple[Synthesis, float]:
    """The best rule, and the seconds of all the searches that it took."""
    synthesis, seconds = widen(session)
    if synthesis and (synthesis.optimal or synthesis.search.solver.interrupted):
        return synthesis, seconds
    synthesis = _search(session, session.options.time_limit - seconds)
    return synthesis, seconds + synthesis.seconds


def widen(session: Session) -> tuple[Synthesis | None, float]:
    """Describes the support images, and adds words while the rule fits badly.

    Returns the last search if it had the final vocabulary, and the seconds of all of them.
    """
    task, options = session.task, session.options
    session.support = session.see(task.support)
    seconds = 0.0
    written = any(example.scene for example in task.support)
    if options.paper or not session.sees or session.grammar.has_formulas or written:
        return None, seconds
    for _ in range(uncertainty.MOST_EXTENSIONS):
        synthesis = _search(session, (options.time_limit - seconds) / 2)
        seconds += synthesis.seconds
        answers = synthesis.meaning.evaluate([synthesis.rule])[synthesis.rule]
        wrong = [example for example, given in zip(task.support, answers, strict=True) if given != example.label]
        tests = len(list(session.grammar.tests(synthesis.rule)))
        before = session.vocabulary
        if not synthesis.search.solver.interrupted and uncertainty.fits_badly(len(answers), len(wrong), tests):
            session.vocabulary = session.eyes.extend(task.support, before, wrong)
        if session.vocabulary == before:
            return synthesis, seconds
        session.support = session.see(task.support)
    return None, seconds


def _search(session: Session, limit: float) -> Synthesis:
    clock, start = Clock(limit), perf_counter()
    options, scenes = session.options, session.scenes
    prior = session.prior()
    name = options.objective
    if name == "auto":
        name = "mdl" if options.price else uncertainty.objective(scenes)
    price = options.price or (uncertainty.price(session.grammar, scenes) if uncertainty.thresholds(scenes) else PRICE)
    synthesis = synthesize(
        Meaning(session.grammar, session.support, session.eyes.ask),
        prior,
        clock,
        Objective(name, price, options.miss_cost),
        restriction=session.steering.restriction(prior),
        threads=options.threads,
    )
    session.eyes.seconds += perf_counter() - start - clock.elapsed  # the clock stops for plug-ins and questions
    return synthesis


def check_agreement(synthesis: Synthesis, support: Sequence[Prediction]) -> None:
    """A proof says nothing about a rule whose plug-ins answer differently the second time."""
    search = synthesis.search
    assert search.records.best is not None
    for image, answer in zip(synthesis.images, search.problem.predictions(search.records.best.tree), strict=True):
        if support[image].prediction != answer:
            raise LanguageError(
                f"{synthesis.rule} gave two different answers on {support[image].image}. "
                "A primitive must depend on its arguments and the image alone."
            )


def idle_plugins(synthesis: Synthesis) -> list[str]:
    tables = synthesis.tabulation.meaning.known.items()
    active = {request.primitive.name for request, table in tables if table.rows.any()}
    plugins = (p for p in synthesis.prior.primitives if p.kind not in ("builtin", "formula"))
    idle = (p for p in plugins if p.result == BOOL and p.name not in active)
    return [f"{primitive.place}: '{primitive.name}' is never true on the support images." for primitive in idle]


def proof_of(synthesis: Synthesis) -> Proof:
    search = synthesis.search
    assert search.records.best is not None
    if synthesis.cut:
        perfect = synthesis.saw_all and not search.records.best.lost + search.problem.unavoidable
        return Proof(fewest_errors=perfect, stopped=synthesis.cut)
    fewest = not search.records.best.lost or (search.optimal and synthesis.objective.name == "accuracy")
    if search.optimal:
        return Proof(optimal=True, fewest_errors=fewest)
    stopped = "the search was interrupted" if search.solver.interrupted else "the time limit was reached"
    return Proof(False, fewest, search.proven_size, stopped)
