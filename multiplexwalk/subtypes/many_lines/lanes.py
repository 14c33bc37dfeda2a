"""A number for each of eight problems, as one value of compiled code. Importing this loads numba.

Small matrices leave the vector registers idle, unless several are worked on in step. `Lanes` have
the arithmetic of a number, lane by lane, and arrays of them are made by `as_lanes`.
"""

# numba hands its intrinsics objects that have no published types.
# ruff: noqa: ANN401

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

N_LANES = 8


class Lanes(types.Type):
    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(f"Lanes({number})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        number = manager.lookup(kind.number).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, N_LANES))


def _as(context: Any, builder: Any, value: Any, given: Any, wanted: Lanes) -> Any:
    """Lanes in another precision, or a number in every lane."""
    vector = context.get_value_type(wanted)
    if isinstance(given, Lanes):
        is_widened = given.number.bitwidth < wanted.number.bitwidth
        change = builder.fpext if is_widened else builder.fptrunc
        return value if given == wanted else change(value, vector)
    number, lanes = context.cast(builder, value, given, wanted.number), ir.Constant(vector, None)
    for lane in range(N_LANES):
        lanes = builder.insert_element(lanes, number, ir.IntType(32)(lane))
    return lanes


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Let `function` take two `Lanes`, or one and a number. The first sets the precision."""

    @type_callable(function)
    def _typer(_context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Lanes)), None)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, types.Number, Lanes)
    def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_as(context, builder, *own, signature.return_type) for own in pairs))


def larger(a: Any, b: Any) -> Any:
    """The larger of the two in each lane, or `b` for NaN. Only for compiled code."""
    raise NotImplementedError


def signed(a: Any, b: Any) -> Any:
    """`a`, negated in the lanes in which `b` is negative. Only for compiled code."""
    raise NotImplementedError


_FUSED = ["contract"]
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FUSED))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FUSED))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FUSED))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(
    signed,
    lambda builder, a, b: builder.select(
        builder.fcmp_ordered("<", b, ir.Constant(b.type, None)), builder.fneg(a), a
    ),
)


@intrinsic
def root(_typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, name = arguments[0].type, f"llvm.sqrt.v{N_LANES}f{lanes.number.bitwidth}"
        kind = ir.FunctionType(vector, [vector])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    return lanes(lanes), generate


@intrinsic
def entry_for(_typing: Any, array: Any, value: Any) -> Any:
    """A number or `Lanes`, as an entry of this array of `Lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as(context, builder, arguments[1], value, array.dtype)

    return array.dtype(array, value), generate


@intrinsic
def as_lanes(_typing: Any, array: Any) -> Any:
    """A view of a C-ordered array, whose last axis becomes the lanes."""
    result = types.Array(Lanes(array.dtype), array.ndim - 1, "A", aligned=False)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = context.make_array(array)(context, builder, arguments[0])
        view = context.make_array(result)(context, builder)
        strides = cgutils.unpack_tuple(builder, source.strides)[:-1]
        populate_array(
            view,
            data=builder.bitcast(source.data, view.data.type),
            shape=cgutils.unpack_tuple(builder, source.shape)[:-1],
            strides=strides,
            itemsize=strides[-1],
            meminfo=source.meminfo,
        )
        context.nrt.incref(builder, result, view._getvalue())
        return view._getvalue()

    return (result(array), generate) if array.layout == "C" else None
