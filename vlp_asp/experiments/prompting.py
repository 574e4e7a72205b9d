"""The paper's two baselines: the model states a rule, and then applies it to each query."""

import re
from collections.abc import Sequence

from vlp_asp.experiments.outcome import Attempt
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import NoAnswer, Request
from vlp_asp.perception.models.meter import note_reading
from vlp_asp.perception.models.schemas import fields, one_of
from vlp_asp.perception.pictures import Picture, identify
from vlp_asp.perception.prompting import Prompts
from vlp_asp.perception.settings import PerceptionSettings
from vlp_asp.scenes import Row, Scene, believed
from vlp_asp.tasks import Task

RULE_TOKENS = 64
ANSWER_TOKENS = 16

_YES_OR_NO = fields(answer=one_of(["yes", "no"]))


class Prompter:
    def __init__(self, settings: PerceptionSettings) -> None:
        self.model, self.prompts = CachedModel(settings), Prompts.read(settings.prompts)

    def on_images(self, task: Task) -> Attempt:
        support = identify(sorted(task.support, key=lambda example: bool(example.label)), self.model.cache)
        positives = sum(task.labels)
        rule = self._rule("direct_rule", support, positives=positives, negatives=len(support) - positives)
        prompt = self.prompts.fill("direct_answer", rule=rule)
        requests = [Request((picture,), prompt, ANSWER_TOKENS) for picture in identify(task.query, self.model.cache)]
        return self._attempt("direct_answer", rule, requests)

    def on_scenes(self, task: Task) -> Attempt:
        """Every example of the task has its scene."""
        positives, negatives = (
            "\n".join(f"- {described(example.scene)}" for example in task.support if example.label == side)
            for side in (True, False)
        )
        rule = self._rule("structured_rule", (), positives=positives, negatives=negatives)
        prompts = (self.prompts.fill("structured_answer", rule=rule, scene=described(e.scene)) for e in task.query)
        return self._attempt("structured_answer", rule, [Request((), prompt, ANSWER_TOKENS) for prompt in prompts])

    def _rule(self, name: str, pictures: Sequence[Picture], **blanks: object) -> str:
        """The prompt's last line opens a local model's reply."""
        prompt, _, opening = self.prompts.fill(name, **blanks).rpartition("\n")
        request = Request(tuple(pictures), prompt or opening, RULE_TOKENS, opening=opening if prompt else "")
        [reply] = self.model.write([request], "Asking for a rule")
        rule = " ".join(reply.split()).removeprefix(opening).strip(' ."')
        note_reading(name, "clean" if rule else "failed")
        return rule

    def _attempt(self, name: str, rule: str, requests: Sequence[Request]) -> Attempt:
        if not rule:
            return Attempt([None] * len(requests))
        answers = []
        for request, reply in zip(requests, self.model.attempt(requests, "Applying the rule"), strict=True):
            answer, outcome = read_answer(reply)
            if answer is None:
                again = request._replace(schema=_YES_OR_NO, limit=4 * ANSWER_TOKENS)
                answer, _ = read_answer(self.model.attempt([again], "Asking again")[0])
                outcome = "failed" if answer is None else "retried"
            note_reading(name, outcome)
            answers.append(answer)
        return Attempt(answers, rule)


def read_answer(reply: str | NoAnswer) -> tuple[bool | None, str]:
    """Clean if the reply starts with yes or no, and repaired if a clause of it ends with just one of them."""
    text = "" if isinstance(reply, NoAnswer) else reply.lower()
    if first := re.match(r"\W*(yes|no)\b", text):
        return first[1] == "yes", "clean"
    said = set(re.findall(r"\b(yes|no)\b(?![ -]\w)", text))
    return (said == {"yes"}, "repaired") if len(said) == 1 else (None, "failed")


def described(scene: Scene | None) -> str:
    """The facts that a rule reads, in words."""
    scene = scene or Scene()
    actions = [" ".join(row) for row in believed(scene.actions)]
    return ", ".join([*map(_object, believed(scene.objects)), *actions]) or "nothing"


def _object(row: Row) -> str:
    words = " ".join((*row.tags, row.head))
    if not row.box:
        return words
    left, top, right, bottom = row.box
    return f"{words} at x={50 * (left + right):.0f} y={50 * (top + bottom):.0f}"
