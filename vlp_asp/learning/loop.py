"""Perception and search in turn, and what can then be said of the rule."""

from collections.abc import Sequence
from time import perf_counter

from vlp_asp import uncertainty
from vlp_asp.errors import LanguageError
from vlp_asp.learning.session import Session
from vlp_asp.rules.prediction import Prediction
from vlp_asp.synthesis.clock import Clock
from vlp_asp.synthesis.meaning.meaning import Meaning
from vlp_asp.synthesis.objective import PRICE, Objective
from vlp_asp.synthesis.synthesize import Synthesis, synthesize


def learn(session: Session) -> tuple[Synthesis, float]:
    """The best rule, and the seconds of all the searches that it took."""
    synthesis, seconds = widen(session)
    if synthesis and (synthesis.proof.optimal or synthesis.interrupted):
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
        answers = synthesis.answers
        wrong = [example for example, given in zip(task.support, answers, strict=True) if given != example.label]
        tests = len(list(session.grammar.tests(synthesis.rule)))
        before = session.vocabulary
        if not synthesis.interrupted and uncertainty.fits_badly(len(answers), len(wrong), tests):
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
    for image, answer in enumerate(synthesis.answers):
        if support[image].prediction != answer:
            raise LanguageError(
                f"{synthesis.rule} gave two different answers on {support[image].image}. "
                "A primitive must depend on its arguments and the image alone."
            )
