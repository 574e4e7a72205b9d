"""The baseline without a rule: the class whose mean embedding is nearer."""

import numpy as np

from vlp_asp.cache import Cache
from vlp_asp.perception.models.matcher import Matcher
from vlp_asp.perception.pictures import identify
from vlp_asp.tasks import Task


def nearest_centroid(task: Task, embedder: str, device: str | None = None) -> list[bool]:
    """The answer for each query, by cosine."""
    cache = Cache()
    matcher = Matcher(embedder, None, device, cache)
    support, query = (np.array(list(map(matcher.embed, identify(part, cache)))) for part in (task.support, task.query))
    positive = np.array(task.labels)
    ours, theirs = (mean / np.linalg.norm(mean) for mean in (support[positive].mean(0), support[~positive].mean(0)))
    return list((query @ ours > query @ theirs).tolist())
