"""The array operations of a sweep, compiled. Importing this loads numba."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from scipy.sparse import csr_array

from multiplexwalk.numerics.blocks import WIDTH, Block
from multiplexwalk.numerics.compiled import compiled

# A run of several rows is long enough for its loop to be vectorised.
_RUN = 16 * WIDTH
# Scores are asked from memory this many entries before they are needed.
_AHEAD = 24


class CompiledBlock(Block):
    """A block of exactly `WIDTH` walks. It measures a sweep while it stores it."""

    def __init__(self, n_states: int) -> None:
        super().__init__(n_states, WIDTH)
        self._totals = np.zeros((2, _RUN))

    def begin_sweep(self) -> None:
        self._totals[:] = 0

    def multiply(self, matrix: csr_array, factor: float) -> np.ndarray:
        product = np.empty((matrix.shape[0], WIDTH))
        _multiply(matrix.indptr, matrix.indices, matrix.data, self.scores, factor, product)
        return product

    def store(self, rows: slice, fresh: np.ndarray) -> None:
        _store(self.scores[rows].reshape(-1), fresh.reshape(-1), *self._totals)

    def end_sweep(self) -> tuple[np.ndarray, np.ndarray]:
        change, mass = self._totals.reshape(2, -1, WIDTH).sum(axis=1)
        return change, mass


@compiled
def _store(scores: np.ndarray, fresh: np.ndarray, change: np.ndarray, mass: np.ndarray) -> None:
    for first in range(0, len(fresh), _RUN):
        old, new = scores[first : first + _RUN], fresh[first : first + _RUN]
        for i in range(len(new)):
            change[i] += abs(new[i] - old[i])
            mass[i] += new[i]
            old[i] = new[i]


@compiled
def _multiply(
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
    factor: float,
    product: np.ndarray,
) -> None:
    last = np.uint64(max(len(indices) - 1, 0))
    for row in range(len(product)):
        sums: Any = _new_sums()  # type: ignore[call-arg]
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            _prefetch_row(scores, np.intp(indices[min(entry + np.uint64(_AHEAD), last)]))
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
        source = _row_address(context, builder, scores, *arguments[2:])
        factor = ir.Constant(_VECTOR, None)
        for lane in range(WIDTH):
            factor = builder.insert_element(factor, arguments[1], ir.IntType(32)(lane))
        term = builder.fmul(factor, builder.load(source, align=8), flags=["contract"])
        total = builder.fadd(builder.load(target, align=8), term, flags=["contract"])
        builder.store(total, target, align=8)

    return numba.void(sums, weight, scores, row), generate


@intrinsic
def _prefetch_row(_typing: Any, scores: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte, number = cgutils.voidptr_t, ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [byte, number, number, number])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [byte], shape)
        first = builder.bitcast(_row_address(context, builder, scores, *arguments), byte)
        for line in range(0, 8 * WIDTH, 64):
            # The flags say: to be read, to be kept in every cache, data and not code.
            builder.call(prefetch, [builder.gep(first, [number(line)]), *map(number, (0, 3, 1))])

    return numba.void(scores, row), generate


def _row_address(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    first = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(first, _VECTOR.as_pointer()), [row])
