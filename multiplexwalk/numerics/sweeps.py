"""The two array operations of a sweep, compiled for blocks of `WIDTH` walks side by side."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from scipy.sparse import csr_array

from multiplexwalk.numerics.compiled import compiled

WIDTH = 16


def multiply(matrix: csr_array, scores: np.ndarray, factor: float) -> np.ndarray:
    """`factor * matrix @ scores`."""
    product = np.empty((matrix.shape[0], WIDTH))
    _multiply(matrix.indptr, matrix.indices, matrix.data, scores, factor, product)
    return product


@compiled
def replace(scores: np.ndarray, fresh: np.ndarray, exits: np.ndarray, totals: np.ndarray) -> None:
    """Put `fresh` into `scores`; add each walk's change, mass and outflow to `totals`."""
    change, mass, outflow = _new_sums(), _new_sums(), _new_sums()
    old, new = scores.reshape(-1), fresh.reshape(-1)
    for entry in range(len(new)):
        old[entry] = abs(old[entry] - new[entry])
    for row in range(len(fresh)):
        _add_row(change, 1.0, scores, row)
        _add_row(mass, 1.0, fresh, row)
        _add_row(outflow, exits[row], fresh, row)
    for entry in range(len(new)):
        old[entry] = new[entry]
    for walk in range(WIDTH):
        totals[0, walk] += change[walk]
        totals[1, walk] += mass[walk]
        totals[2, walk] += outflow[walk]


@compiled
def _multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    factor: float,
    product: np.ndarray,
) -> None:
    for row in range(len(product)):
        sums = _new_sums()
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            _add_row(sums, weights[entry], scores, np.intp(indices[entry]))
        for walk in range(WIDTH):
            product[row, walk] = factor * sums[walk]


# numba would keep a row's sums in memory and add them one by one. These two keep them in vector
# registers, which makes the product three to four times as fast.
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


@intrinsic
def _new_sums(_typing: Any) -> Any:
    """`WIDTH` zeros on the stack."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = cgutils.alloca_once_value(builder, ir.Constant(_VECTOR, None))
        return builder.bitcast(sums, ir.DoubleType().as_pointer())

    return numba.types.CPointer(numba.float64)(), generate


@intrinsic
def _add_row(_typing: Any, sums: Any, weight: Any, scores: Any, row: Any) -> Any:
    """`sums += weight * scores[row]`, for C-ordered `scores` of `WIDTH` columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = builder.bitcast(arguments[0], _VECTOR.as_pointer())
        first = context.make_array(scores)(context, builder, arguments[2]).data
        source = builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [arguments[3]])
        factor = ir.Constant(_VECTOR, None)
        for lane in range(WIDTH):
            factor = builder.insert_element(factor, arguments[1], ir.IntType(32)(lane))
        term = builder.fmul(factor, builder.load(source, align=8), flags=["contract"])
        total = builder.fadd(builder.load(target, align=8), term, flags=["contract"])
        builder.store(total, target, align=8)

    return numba.void(sums, weight, scores, row), generate
