"""Each point's nearest others, without an n x n array."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from multiplexwalk.errors import InputError
from multiplexwalk.numerics.neighbors.distances import EuclideanSpace, Rows, Space
from multiplexwalk.numerics.top_k import smallest
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import run_threads, spans

SEARCHES = ("auto", "exact", "approximate")
_BLOCK_ENTRIES = 2**20
# Above these numbers of points, the compiled search and then the index are measured to be quicker.
_COMPILED_ABOVE = 6_000
_APPROXIMATE_ABOVE = 50_000
# No index can be trained on fewer.
_TINY = 500
_SPARE_CANDIDATES = 6
_QUERY_BLOCK = 256
_RECALL_SAMPLE = 256
_TARGET_RECALL = 0.93
# Probing more than this share of the index is no quicker than the exact search.
_MAX_PROBED = 1 / 6


class Neighbors(NamedTuple):
    """Nearest first. `recall` is None after an exact search."""

    indices: np.ndarray
    distances: np.ndarray
    recall: float | None = None


def nearest_neighbors(
    space: Space, count: int, *, search: str = "auto", n_jobs: int | None = None
) -> Neighbors:
    """Find each point's `count` nearest others; among equals, those that come first."""
    n = space.n_points
    is_indexable = isinstance(space, EuclideanSpace) and isinstance(space.points, np.ndarray)
    if search == "approximate" and not is_indexable:
        raise InputError(
            "approximate search takes a dense table, and neither the jaccard nor the gower metric. "
            "Use search='exact', or n_components in Multiplex.from_features."
        )
    small = _TINY if search == "approximate" else _COMPILED_ABOVE
    if not (isinstance(space, EuclideanSpace) and is_indexable and n > small):
        blocks = spans(n, max(32, _BLOCK_ENTRIES // n))
        return _search_all(lambda rows: scan(space, rows, count), blocks, (n, count), n_jobs)
    exact = _TiledSearch(space, count)
    if search == "approximate" or (search == "auto" and n > _APPROXIMATE_ABOVE):
        found = _approximate(
            exact, n_jobs, max_probed=1 if search == "approximate" else _MAX_PROBED
        )
        if found is not None:
            return found
    return _search_all(exact.search, _row_blocks(np.arange(n), _QUERY_BLOCK), (n, count), n_jobs)


def scan(space: Space, rows: Rows, count: int) -> Neighbors:
    """Search for `rows` by measuring to every point."""
    distances = space.distances(rows)
    own = np.arange(space.n_points)[rows]
    distances[np.arange(len(own)), own] = np.inf
    indices = smallest(distances, count)
    return Neighbors(indices, np.take_along_axis(distances, indices, axis=1))


class _TiledSearch:
    """Shortlists in single precision, then measures the shortlist in double."""

    def __init__(self, space: EuclideanSpace, count: int) -> None:
        self.space, self.count = space, count
        self._points: np.ndarray = np.ascontiguousarray(space.points)
        self._unit = np.sqrt(space.lengths.max()) or 1.0
        # With this last column, a product with (x, 1) is largest for the points nearest to x.
        self.targets = np.empty((space.n_points, self._points.shape[1] + 1), dtype=np.float32)
        np.divide(self._points, self._unit, out=self.targets[:, :-1], casting="same_kind")
        self.targets[:, -1] = space.lengths / (-2 * self._unit**2)

    def search(self, rows: np.ndarray) -> Neighbors:
        """The exact neighbours of `rows`."""
        from multiplexwalk.numerics.neighbors.shortlists import as_queries, largest_products

        size = min(self.count + 1 + _SPARE_CANDIDATES, len(self.targets))
        candidates, scores = largest_products(as_queries(self.targets[rows]), self.targets, size)
        found = self.measure(rows, candidates)
        # Rounding may have hidden a neighbour only if the shortlist ends right behind the last one.
        reach = 4 * self.space.lengths[rows] / self._unit**2 - 2 * scores[:, -1]
        rounding = 4 * np.finfo(np.float32).eps * np.sqrt(self.targets.shape[1]) * np.abs(reach)
        for doubtful in _row_blocks(
            np.flatnonzero(scores[:, self.count] - scores[:, -1] <= rounding), 8
        ):
            found.indices[doubtful], found.distances[doubtful], _ = scan(
                self.space, rows[doubtful], self.count
            )
        return found

    def measure(self, rows: np.ndarray, candidates: np.ndarray) -> Neighbors:
        """The nearest among each row's `candidates`, of which those below zero are none."""
        from multiplexwalk.numerics.neighbors.shortlists import pair_products, sort_lists

        products = pair_products(self._points, rows, candidates)
        lengths = self.space.lengths
        distances = self.space.from_products(products, lengths[rows, None], lengths[candidates])
        distances[(candidates < 0) | (candidates == rows[:, None])] = np.inf
        sort_lists(candidates, distances)
        return Neighbors(candidates[:, : self.count], distances[:, : self.count])


def _approximate(exact: _TiledSearch, n_jobs: int | None, max_probed: float) -> Neighbors | None:
    """Probe as many cells as one sample of points needs, and report the recall of another."""
    from multiplexwalk.numerics.neighbors.inverted_index import InvertedIndex

    n, count = exact.space.n_points, exact.count
    index = InvertedIndex(exact.targets, n_jobs)
    tuning, checking = samples = np.random.default_rng(0).integers(n, size=(2, _RECALL_SAMPLE))
    tuning_truth, checking_truth = run_threads(exact.search, list(samples), n_jobs=n_jobs)

    def search(rows: np.ndarray, n_probes: int) -> Neighbors:
        found = exact.measure(rows, index.shortlist(exact.targets[rows], count + 1, n_probes))
        short = np.flatnonzero(np.isinf(found.distances[:, -1]))
        if len(short):
            found.indices[short], found.distances[short], _ = exact.search(rows[short])
        return found

    def recall(distances: np.ndarray, truth: Neighbors) -> float:
        return float((distances <= truth.distances[:, -1:] * (1 + 1e-9)).mean())

    n_probes = 2
    while (
        n_probes < index.n_cells
        and recall(search(tuning, n_probes).distances, tuning_truth) < _TARGET_RECALL
    ):
        n_probes += max(1, n_probes // 4)
        if n_probes > max_probed * index.n_cells and max_probed < 1:
            return None
    blocks = _row_blocks(index.by_cell, 4 * _QUERY_BLOCK)
    found = _search_all(lambda rows: search(rows, n_probes), blocks, (n, count), n_jobs)
    return found._replace(recall=recall(found.distances[checking], checking_truth))


def _row_blocks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[span] for span in spans(len(rows), size)]


def _search_all[Block: Rows](
    search: Callable[[Block], Neighbors],
    blocks: list[Block],
    shape: tuple[int, int],
    n_jobs: int | None,
) -> Neighbors:
    found = Neighbors(np.empty(shape, dtype=np.int32), np.empty(shape))

    def fill(rows: Block) -> None:
        found.indices[rows], found.distances[rows], _ = search(rows)

    list(with_progress(run_threads(fill, blocks, n_jobs=n_jobs), "Neighbours", len(blocks)))
    return found
