"""From the visits to a node's copies to the node's one score.

`copies` is an array of walks by layers by nodes, and scores are walks by nodes.
"""

from collections.abc import Callable

import numpy as np

from multiplexwalk.numerics.sparse import divide

# A copy counts as at least this share of the node's mean, so that no one layer can zero a node.
_FLOOR = 1e-3
_OVERLAP_GAIN = 20


def _geometric(copies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Logarithms are slow, so layers of one weight share one wherever their product is in range."""
    terms = []
    for weight in np.unique(weights[weights > 0]):
        layers = copies if (weights == weight).all() else copies[:, weights == weight]
        own = layers.prod(axis=1)
        walks, nodes = np.divmod(np.flatnonzero(own < np.finfo(float).tiny), own.shape[1])
        with np.errstate(divide="ignore"):
            np.log(own, out=own)
            own[walks, nodes] = np.log(layers[walks, :, nodes]).sum(axis=1)
        terms.append(np.multiply(own, weight, out=own))
    logs = sum(terms[1:], terms[0])
    return np.exp(logs, out=logs)


def _harmonic(copies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", over="ignore"):
        return np.reciprocal(sum(weights[i] / copies[:, i] for i in np.flatnonzero(weights)))


# The layers' weights have steered the walk, so a plain sum already heeds them.
MEANS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "geometric": _geometric,
    "harmonic": _harmonic,
    "mean": lambda copies, weights: copies.sum(axis=1) / np.count_nonzero(weights),
    "sum": lambda copies, _: copies.sum(axis=1),
}
AGGREGATES = ("auto", "overlap", *MEANS)


def breadth(copies: np.ndarray, visits: np.ndarray, says: np.ndarray) -> np.ndarray:
    """About 1 for a node that every layer reaches, and less the fewer of them do."""
    floor = _FLOOR * visits + np.finfo(float).tiny
    logs = sum(says[i] * np.log(copies[:, i] / says[i] + floor) for i in np.flatnonzero(says))
    return divide(np.exp(logs), visits)


def boost(overlap: np.ndarray) -> np.ndarray:
    """The factor by which neighbours shared with the seeds raise a node's score."""
    return np.square(np.square(1 + _OVERLAP_GAIN * overlap))


def normalize_scores(visits: np.ndarray, scores: np.ndarray, seeds: tuple[np.ndarray, ...]) -> None:
    """In place: seeds keep their visits, and the other nodes share theirs out by their scores."""
    at_seeds = visits[seeds]
    visits[seeds] = scores[seeds] = 0
    scores *= divide(visits.sum(axis=1), scores.sum(axis=1))[:, None]
    scores[seeds] = at_seeds
