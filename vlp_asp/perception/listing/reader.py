"""Asking for lists: what can be repaired is, and what cannot is asked for once more, with more room."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from vlp_asp.perception.listing.replies import Item, Reading
from vlp_asp.perception.models.cached import CachedModel
from vlp_asp.perception.models.interface import NoAnswer, Request, Unreadable
from vlp_asp.perception.models.meter import OUTCOMES, note_reading
from vlp_asp.perception.prompting import Prompts

MORE_ROOM = 4
"""The factor on the limit of the second try."""


class Reader:
    def __init__(self, model: CachedModel, prompts: Prompts) -> None:
        self.model, self.prompts = model, prompts
        self._outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def read(self, name: str, requests: Sequence[Request], read: Callable[[str], Reading[Item]]) -> list[list[Item]]:
        """A first try that failed is not stored, so a stored second try stands in for it."""
        doing = "Listing what images show" if name.startswith("list_") else "Finding words"
        asked = [self._again(request) if self.model.knows(self._again(request)) else request for request in requests]
        lists = []
        for request, tried, reply in zip(requests, asked, self.model.attempt(asked, doing, read), strict=True):
            if isinstance(reply, Unreadable):
                tried = self._again(request)
                [reply] = self.model.attempt([tried], "Asking again", read)
            if isinstance(reply, NoAnswer):
                self._count(name, "failed")
                advice = (
                    "" if tried is request else ". It was asked twice. Try a larger model, or --perception probing."
                )
                raise self.model.failure(request.place, f"{reply}{advice}")
            items, repaired = read(reply)
            first_outcome = "repaired" if repaired else "clean"
            self._count(name, first_outcome if tried is request else "retried")
            lists.append(items)
        return lists

    def parse_rates(self) -> dict[str, dict[str, float]]:
        """By prompt: the replies read at once, after repair, only when asked again, and not at all."""
        return {
            name: {outcome: counts[outcome] for outcome in OUTCOMES} | {"rate": 1 - counts["failed"] / counts.total()}
            for name, counts in self._outcomes.items()
        }

    def _again(self, request: Request) -> Request:
        prompt = self.prompts.fill("retry", prompt=request.prompt)
        return request._replace(prompt=prompt, limit=MORE_ROOM * request.limit)

    def _count(self, name: str, outcome: str) -> None:
        self._outcomes[name][outcome] += 1
        note_reading(name, outcome)
