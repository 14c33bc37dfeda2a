"""The scores of a block of walks, and the array operations of a sweep in plain numpy."""

import numpy as np
from scipy.sparse import csr_array

from multiplexwalk.numerics.dense import ROW_BYTES, aligned
from multiplexwalk.numerics.walks.stages import Exchange

# Walks that advance side by side in float64, reading the matrix once for all.
WIDTH = ROW_BYTES // 8


class Block:
    """`scores` has a row for each state and a column for each walk."""

    def __init__(self, n_states: int, n_walks: int, dtype: type = float) -> None:
        self.scores = aligned(n_states, n_walks, dtype)

    def begin_sweep(self, is_moving: np.ndarray) -> None:
        """The other walks will keep their scores."""
        self._resting = np.flatnonzero(~is_moving)
        self._totals = np.zeros((2, len(is_moving)))

    def multiply(self, matrix: csr_array, factor: float) -> np.ndarray:
        product = matrix @ self.scores
        product *= factor
        return product

    def add_starts(self, reached: np.ndarray, starts: np.ndarray, factors: np.ndarray) -> None:
        reached[: len(starts)] += starts * factors

    def store(self, rows: slice, reached: np.ndarray, exchange: Exchange) -> None:
        """Turn what has `reached` a part's states and pools into its scores."""
        fresh, scores = reached, self.scores[rows]
        if n := len(exchange.pools):
            gains, shares = exchange.matrices
            reached[n:] += gains @ reached[:n]
            fresh = shares @ reached
        fresh[:, self._resting] = scores[:, self._resting]
        scores -= fresh
        self._totals += np.einsum("ij->j", np.abs(scores, out=scores)), np.einsum("ij->j", fresh)
        scores[:] = fresh

    def end_sweep(self) -> np.ndarray:
        """Each walk's L1 change in this sweep, and its mass."""
        return self._totals

    def read(self, positions: np.ndarray, factors: np.ndarray, results: np.ndarray) -> None:
        """Fill a row of `results` for each walk. Rounding may have left a score just below 0."""
        np.multiply(self.scores.take(positions, axis=0).T, factors[:, None], out=results)
        results.clip(min=0, out=results)
