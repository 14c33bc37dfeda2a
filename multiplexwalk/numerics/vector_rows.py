"""Rows of a dense array as values that compiled code keeps in vector registers.

numba would keep a row's sums in memory and add them one by one, which takes three to four times as
long. Importing this loads numba.
"""

# numba hands its intrinsics objects that have no published types.
# ruff: noqa: ANN401

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from multiplexwalk.numerics.dense import ROW_BYTES


class _Row(numba.types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Row({dtype}, {count})")


@register_model(_Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: _Row) -> None:
        element = manager.lookup(row.dtype).get_value_type()
        super().__init__(manager, row, ir.VectorType(element, row.count))


def _width(columns: Any) -> int:
    return int(8 * ROW_BYTES // columns.dtype.bitwidth)


def _address(context: Any, builder: Any, count: int, array: Any, value: Any, index: Any) -> Any:
    """Where row `index` lies, in a C-ordered array of `count` columns."""
    vector = ir.VectorType(context.get_value_type(array.dtype), count)
    first = context.make_array(array)(context, builder, value).data
    return builder.gep(builder.bitcast(first, vector.as_pointer()), [index])


def _converted(builder: Any, vector: Any, wanted: Any) -> Any:
    if vector.type == wanted:
        return vector
    is_wider = isinstance(wanted.element, ir.DoubleType)
    return (builder.fpext if is_wider else builder.fptrunc)(vector, wanted)


def _repeated(builder: Any, number: Any, vector_type: Any) -> Any:
    vector = ir.Constant(vector_type, None)
    for lane in range(vector_type.count):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


@intrinsic
def zeros(_typing: Any, columns: Any, example: Any) -> Any:
    """As many zeros as a row of `ROW_BYTES` in `columns` has numbers, of the example's type."""
    row = _Row(getattr(example, "dtype", example), _width(columns))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(row), None)

    return row(columns, example), generate


@intrinsic
def load(_typing: Any, like: Any, array: Any, index: Any) -> Any:
    """`array[index]`, with the length and precision of the row `like`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, like.count, array, *arguments[1:])
        return _converted(builder, builder.load(address, align=4), arguments[0].type)

    return like(like, array, numba.intp), generate


@intrinsic
def store(_typing: Any, array: Any, index: Any, row: Any) -> Any:
    """`array[index] = row`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, row.count, array, *arguments[:2])
        wanted = context.get_value_type(_Row(array.dtype, row.count))
        builder.store(_converted(builder, arguments[2], wanted), address, align=4)

    return numba.void(array, numba.intp, row), generate


@intrinsic
def add_product(_typing: Any, total: Any, factor: Any, row: Any) -> Any:
    """`total + factor * row`, in the precision of `total`. The factor is a number or a row."""
    is_number = not isinstance(factor, _Row)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        before, factors, values = arguments
        factors = _repeated(builder, factors, before.type) if is_number else factors
        term = builder.fmul(factors, _converted(builder, values, before.type), flags=["contract"])
        return builder.fadd(before, term, flags=["contract"])

    return total(total, total.dtype if is_number else total, row), generate


@intrinsic
def absolute(_typing: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, name = arguments[0].type, f"llvm.fabs.v{row.count}f{row.dtype.bitwidth}"
        fabs = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), name
        )
        return builder.call(fabs, arguments)

    return row(row), generate


@intrinsic
def prefetch(_typing: Any, columns: Any, index: Any) -> Any:
    """Start to load `columns[index]`, a row of `ROW_BYTES`, into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, address = ir.IntType(32), ir.IntType(8).as_pointer()
        fetch = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.VoidType(), [address, *[word] * 3]),
            "llvm.prefetch.p0",
        )
        row = _address(context, builder, _width(columns), columns, *arguments)
        start = builder.bitcast(row, address)
        for offset in (0, 64, ROW_BYTES - 1):
            # For reading, to be kept, from the data cache.
            builder.call(fetch, [builder.gep(start, [word(offset)]), word(0), word(3), word(1)])

    return numba.void(columns, numba.intp), generate
