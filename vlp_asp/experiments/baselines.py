"""The baselines without a rule, over embeddings of the whole image."""

import numpy as np

from vlp_asp.perception.looks.embedder import Embedder, normalised
from vlp_asp.perception.ranking import Array
from vlp_asp.tasks import Task

PENALTY = 0.3
"""Of the probe's ridge regression, as a share of the centred kernel's mean diagonal."""


def nearest_centroid(support: Array, labels: Array, query: Array) -> Array:
    """Above 0 where a query is nearer to the positive class's mean, by cosine."""
    return np.asarray(query @ (normalised(support[labels].mean(axis=0)) - normalised(support[~labels].mean(axis=0))))


def linear_probe(support: Array, labels: Array, query: Array) -> Array:
    """Ridge regression, with 0 midway between the means of the classes."""
    centred = support - support.mean(axis=0)
    kernel = centred @ centred.T
    penalty = PENALTY * kernel.diagonal().mean() + 1e-12
    weights = centred.T @ np.linalg.solve(kernel + penalty * np.eye(len(kernel)), labels - labels.mean())
    scores = support @ weights
    return np.asarray(query @ weights - (scores[labels].mean() + scores[~labels].mean()) / 2)


BASELINES = {"centroid": nearest_centroid, "probe": linear_probe}


def baseline_answers(method: str, task: Task, embedder: str, device: str | None = None) -> list[bool]:
    model = Embedder(embedder, None, device)
    support, query = (model.examples(part) for part in (task.support, task.query))
    return list((BASELINES[method](support, np.array(task.labels), query) > 0).tolist())
