"""An approximate neighbour index: faiss's inverted file, which searches only nearby cells."""

import numpy as np

from multiplexwalk.checks import require_extra
from multiplexwalk.numerics.parallel import run_threads, spans

_TRAINING_POINTS_PER_CELL = 24
_TRAINING_STEPS = 6
_BLOCK = 8192


class InvertedIndex:
    def __init__(self, points: np.ndarray, n_jobs: int | None) -> None:
        self._faiss = require_extra("faiss", "large")
        self._points = np.ascontiguousarray(points)
        n, width = points.shape
        self.n_cells = max(1, min(round(3 * n**0.5), n // _TRAINING_POINTS_PER_CELL))
        centres = self._faiss.IndexFlatL2(width)
        self._index = self._faiss.IndexIVFFlat(centres, width, self.n_cells)
        self._index.cp.niter = _TRAINING_STEPS
        self._index.cp.min_points_per_centroid = 1
        self._index.cp.max_points_per_centroid = _TRAINING_POINTS_PER_CELL
        self._index.train(self._points)
        blocks = spans(n, _BLOCK)
        cells = np.vstack(
            list(
                run_threads(
                    lambda rows: centres.assign(self._points[rows], 1), blocks, n_jobs=n_jobs
                )
            )
        ).ravel()
        self._index.add_core(
            n, self._faiss.swig_ptr(self._points), None, self._faiss.swig_ptr(cells)
        )
        # Points of one cell probe the same cells, which are then in the cache.
        self.by_cell = cells.argsort(kind="stable")

    def search(self, rows: np.ndarray, count: int, n_probes: int) -> np.ndarray:
        """The nearest points in each row's `n_probes` nearest cells; -1 where there are too few."""
        parameters = self._faiss.SearchParametersIVF(nprobe=n_probes)
        return self._index.search(self._points[rows], count, params=parameters)[1]
