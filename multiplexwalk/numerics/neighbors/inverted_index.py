"""An approximate neighbour index: points in k-means cells, of which a query searches the nearest.

Importing this loads numba.
"""

import numpy as np

from multiplexwalk.numerics.dense import aligned
from multiplexwalk.numerics.neighbors.distances import squared_lengths
from multiplexwalk.numerics.neighbors.shortlists import (
    PANEL,
    as_queries,
    largest_in_cells,
    largest_products,
)
from multiplexwalk.numerics.sparse import indicators
from multiplexwalk.runtime.threads import run_threads, spans

_TRAINING_POINTS = 24
_TRAINING_STEPS = 5
_BLOCK = 1024
# The product with a place that holds no point. Those of points within the unit ball are higher.
_VACANT = -2


class InvertedIndex:
    """Of `targets`: points within the unit ball, then minus half of each one's squared length."""

    def __init__(self, targets: np.ndarray, n_jobs: int | None) -> None:
        centres = _cell_centres(targets, round(2 * len(targets) ** 0.5), n_jobs)
        used, cells, sizes = np.unique(
            _nearest_cells(targets, centres, n_jobs), return_inverse=True, return_counts=True
        )
        self._centres, self.n_cells = centres[used], len(used)
        # Points of one cell probe the same cells, which are then in the cache.
        self.by_cell = cells.astype(np.uint16).argsort(kind="stable")
        self._starts = np.append(0, np.cumsum(-(-sizes // PANEL)))
        shifts = PANEL * self._starts[:-1] - (sizes.cumsum() - sizes)
        places = np.arange(len(targets)) + np.repeat(shifts, sizes)
        n_panels, width = self._starts[-1], targets.shape[1]
        # One more at the end, for the place -1 of a list that is not full.
        self._members = np.full(n_panels * PANEL + 1, -1, dtype=np.int32)
        self._members[places] = self.by_cell
        self._panels = aligned(n_panels * width, PANEL, "f4").reshape(-1, width, PANEL)
        self._panels[:, -1] = _VACANT
        self._panels[places // PANEL, :, places % PANEL] = targets[self.by_cell]

    def shortlist(self, targets: np.ndarray, count: int, n_probes: int) -> np.ndarray:
        """The `count` nearest in the `n_probes` nearest cells; -1 where those hold too few."""
        queries = as_queries(targets)
        probes = largest_products(queries, self._centres, min(n_probes, self.n_cells))[0]
        return self._members[largest_in_cells(queries, probes, self._panels, self._starts, count)]


def _cell_centres(targets: np.ndarray, n_cells: int, n_jobs: int | None) -> np.ndarray:
    """A few steps of k-means on a sample. Cells need only be compact, not the best."""
    rows = np.random.default_rng(0).permutation(len(targets))[: _TRAINING_POINTS * n_cells]
    sample = targets[rows]
    centres = sample[:n_cells].copy()
    for _ in range(_TRAINING_STEPS):
        members = indicators(_nearest_cells(sample, centres, n_jobs), n_cells)
        sizes = members.sum(axis=1)[:, None]
        np.divide(members @ sample, sizes, out=centres, where=sizes > 0, casting="same_kind")
        centres[:, -1] = squared_lengths(centres[:, :-1]) / -2
    return centres


def _nearest_cells(targets: np.ndarray, centres: np.ndarray, n_jobs: int | None) -> np.ndarray:
    def nearest(rows: slice) -> np.ndarray:
        return (as_queries(targets[rows]) @ centres.T).argmax(axis=1)

    blocks = spans(len(targets), _BLOCK)
    return np.concatenate(list(run_threads(nearest, blocks, n_jobs=n_jobs)))
