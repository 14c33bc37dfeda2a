"""The array operations of a sweep, compiled. Importing this loads numba."""

# The intrinsics are called without numba's own first argument.
# mypy: disable-error-code="call-arg, arg-type"

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.numerics.dense import ROW_BYTES, aligned
from multiplexwalk.numerics.vector_product import multiply_rows
from multiplexwalk.numerics.vector_rows import absolute, add_product, load, prefetch, store, zeros
from multiplexwalk.numerics.walks.blocks import Block
from multiplexwalk.numerics.walks.stages import Exchange

# States that are summed in the scores' own precision, or turned from rows into columns, at a time.
_TILE = 64


class CompiledBlock(Block):
    """As many walks as fill a row of `ROW_BYTES`. It measures a sweep while it stores it."""

    def __init__(self, n_states: int, dtype: type) -> None:
        super().__init__(n_states, ROW_BYTES // np.dtype(dtype).itemsize, dtype)
        self._precision = dtype
        self._rough = self._residual = self.scores[:0]

    def begin_sweep(self, is_moving: np.ndarray) -> None:
        super().begin_sweep(is_moving)
        self._moving = is_moving[None].astype(float)

    def multiply(self, matrix: csr_array, factor: float) -> np.ndarray:
        product = aligned(matrix.shape[0], self.scores.shape[1], self._precision, np.empty)
        multiply_rows(matrix.indptr, matrix.indices, matrix.data, self.scores, factor, product)
        return product

    def add_starts(self, reached: np.ndarray, starts: np.ndarray, factors: np.ndarray) -> None:
        _add_starts(self.scores, reached, starts, factors[None])

    def store(self, rows: slice, reached: np.ndarray, exchange: Exchange) -> None:
        self._update(rows, reached, exchange, self._residual[rows], self.scores[rows], False)

    def refine(self, parts: Iterator[tuple[slice, np.ndarray, Exchange]]) -> None:
        """Put the scores aside, and go on with their correction, which starts at 0.

        `parts` yields what `store` takes, and multiplies as it goes. Here that is done in float64,
        so the scores and their correction together are more precise than either.
        """
        residual = aligned(len(self.scores), self.scores.shape[1], self.scores.dtype, np.empty)
        self._precision = np.float64
        for rows, reached, exchange in parts:
            self._update(rows, reached, exchange, residual[:0], residual[rows], True)
        self._rough, self._residual, self._precision = self.scores, residual, residual.dtype.type
        self.scores = aligned(len(residual), residual.shape[1], self._precision)

    def _update(
        self,
        rows: slice,
        reached: np.ndarray,
        exchange: Exchange,
        residual: np.ndarray,
        target: np.ndarray,
        is_residual: bool,
    ) -> None:
        coefficients = exchange.pools, exchange.sent, exchange.kept, exchange.taken
        scores, moving = self.scores[rows], self._moving
        _update(scores, reached, *coefficients, residual, moving, is_residual, target, self._totals)

    def read(self, positions: np.ndarray, factors: np.ndarray, results: np.ndarray) -> None:
        _read(self.scores, self._rough, positions, factors[None], results)


@compiled
def _add_starts(
    scores: np.ndarray, reached: np.ndarray, starts: np.ndarray, factors: np.ndarray
) -> None:
    zero: Any = zeros(scores, reached)
    by: Any = load(zero, factors, 0)
    for row in range(len(starts)):
        store(reached, row, add_product(load(zero, reached, row), by, load(zero, starts, row)))


@compiled
def _update(
    scores: np.ndarray,
    reached: np.ndarray,
    pools: np.ndarray,
    sent: np.ndarray,
    kept: np.ndarray,
    taken: np.ndarray,
    residual: np.ndarray,
    moving: np.ndarray,
    is_residual: bool,
    target: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write the new scores to `target`, or only their change. Add to the change and the mass."""
    zero: Any = zeros(scores, reached)
    for row, pool in enumerate(pools):
        gained: Any = add_product(load(zero, reached, pool), sent[row], load(zero, reached, row))
        store(reached, pool, gained)
    is_moving: Any = load(zero, moving, 0)
    for first in range(0, len(scores), _TILE):
        changes = mass = zero
        for row in range(np.uint64(first), np.uint64(min(first + _TILE, len(scores)))):
            old: Any = load(zero, scores, row)
            new: Any = load(zero, reached, row)
            if len(pools):
                new = add_product(zero, kept[row], new)
                new = add_product(new, taken[row], load(zero, reached, pools[row]))
            if len(residual):
                new = add_product(new, 1.0, load(zero, residual, row))
            change: Any = add_product(zero, is_moving, add_product(new, -1.0, old))
            new = old if is_residual else add_product(old, 1.0, change)
            store(target, row, change if is_residual else new)
            changes, mass = add_product(changes, 1.0, absolute(change)), add_product(mass, 1.0, new)
        for row, total in enumerate((changes, mass)):
            store(totals, row, add_product(load(zeros(scores, totals), totals, row), 1.0, total))


@compiled
def _read(
    scores: np.ndarray,
    rough: np.ndarray,
    positions: np.ndarray,
    factors: np.ndarray,
    results: np.ndarray,
) -> None:
    zero: Any = zeros(scores, results)
    tile, by = np.empty((_TILE, scores.shape[1])), load(zero, factors, 0)
    for first in range(0, len(positions), _TILE):
        rows = positions[first : first + _TILE]
        for i, row in enumerate(rows):
            later = positions[min(first + i + _TILE // 4, len(positions) - 1)]
            prefetch(scores, later)
            prefetch(rough if len(rough) else scores, later)
            score: Any = load(zero, scores, row)
            if len(rough):
                score = add_product(score, 1.0, load(zero, rough, row))
            store(tile, i, add_product(zero, by, score))
        for walk in range(len(results)):
            for i in range(np.uint64(len(rows))):
                results[walk, np.uint64(first) + i] = max(tile[i, walk], 0.0)
