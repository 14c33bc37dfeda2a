"""Each point's nearest others, without an n x n array."""

from typing import NamedTuple

import numpy as np

from multiplexwalk.numerics.distances import Rows, Space
from multiplexwalk.numerics.parallel import run_threads, spans

_BLOCK_ENTRIES = 2**20


class Neighbors(NamedTuple):
    """Nearest first. `recall` is None after an exact search."""

    indices: np.ndarray
    distances: np.ndarray
    recall: float | None = None


def nearest_neighbors(
    space: Space, count: int, *, search: str = "auto", n_jobs: int | None = None
) -> Neighbors:
    """Find each point's `count` nearest others; among equals, those that come first."""
    blocks = spans(space.n_points, max(32, _BLOCK_ENTRIES // space.n_points))
    found = list(run_threads(lambda rows: scan(space, rows, count), blocks, n_jobs=n_jobs))
    return Neighbors(np.vstack([f.indices for f in found]), np.vstack([f.distances for f in found]))


def scan(space: Space, rows: Rows, count: int) -> Neighbors:
    """Search for `rows` by measuring to every point."""
    distances = space.distances(rows)
    own = np.arange(space.n_points)[rows]
    distances[np.arange(len(own)), own] = np.inf
    indices = smallest(distances, count)
    return Neighbors(indices, np.take_along_axis(distances, indices, axis=1))


def smallest(values: np.ndarray, count: int) -> np.ndarray:
    """The columns of each row's `count` smallest values, in order; among equals, the first."""
    cutoffs = np.partition(values, count - 1, axis=1)[:, count - 1, None]
    chosen = values <= cutoffs
    crowded = np.flatnonzero(np.count_nonzero(chosen, axis=1) > count)
    if len(crowded):
        tied = values[crowded] == cutoffs[crowded]
        room = count - (chosen[crowded] & ~tied).sum(axis=1, keepdims=True)
        chosen[crowded] &= ~tied | (tied.cumsum(axis=1) <= room)
    columns = (np.flatnonzero(chosen) % values.shape[1]).reshape(-1, count)
    order = np.take_along_axis(values, columns, axis=1).argsort(axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1).astype(np.int32)
