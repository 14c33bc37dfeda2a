"""The compiled loops of `products`. Importing this loads numba."""

# The intrinsics are called without numba's own first argument.
# mypy: disable-error-code="call-arg, arg-type"

from typing import Any

import numpy as np

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.numerics.vector_rows import add_product, load, prefetch, store, zeros

# Columns larger than this miss the core's cache, so rows are fetched some entries ahead.
_CACHED_BYTES = 2**21
_AHEAD = 24
# The rounding errors of a sum grow with its length, so a longer one is carried in float64.
_RUN = 128


@compiled
def multiply_rows(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    factor: float,
    product: np.ndarray,
) -> None:
    """`product = factor * matrix @ columns`, in the precision of `product`. Both are C-ordered."""
    fetch_until = np.uint64(max(len(indices) - _AHEAD, 0) * (columns.nbytes > _CACHED_BYTES))
    zero: Any = zeros(columns, product)

    def summed(start: int, stop: int) -> Any:  # noqa: ANN401
        sums = zero
        for entry in range(np.uint64(start), np.uint64(stop)):
            if entry < fetch_until:
                prefetch(columns, indices[entry + np.uint64(_AHEAD)])
            sums = add_product(sums, weights[entry], load(zero, columns, indices[entry]))
        return sums

    for row in range(len(product)):
        start, stop = indptr[row], indptr[row + 1]
        if stop - start <= _RUN:
            store(product, row, add_product(zero, factor, summed(start, stop)))
            continue
        total: Any = zeros(columns, 0.0)
        for first in range(start, stop, _RUN):
            total = add_product(total, factor, summed(first, min(first + _RUN, stop)))
        store(product, row, total)


@compiled
def end_products(
    points: np.ndarray, first: np.ndarray, second: np.ndarray, axes: tuple[int, ...]
) -> np.ndarray:
    """For each pair of rows, the inner products of their vectors of the same number.

    The length of `axes` is known to the compiler, which then vectorises even a short sum.
    """
    products = np.empty((len(first), points.shape[1]), points.dtype)
    for pair in range(len(first)):
        i, j = np.uintp(first[pair]), np.uintp(second[pair])
        for number in range(points.shape[1]):
            total = points.dtype.type(0)
            for axis in range(len(axes)):
                total += points[i, number, axis] * points[j, number, axis]
            products[pair, number] = total
    return products
