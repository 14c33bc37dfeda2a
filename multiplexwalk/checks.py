"""Checks of arguments that many functions share."""

import importlib
import math
import threading
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from numbers import Integral, Real
from types import ModuleType, UnionType
from typing import TYPE_CHECKING

from multiplexwalk.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

WEIGHT_RULE = "Weights must be finite numbers of at least 0."

_lookups = threading.Lock()


def quoted(value: object) -> str:
    """Show a value as Python would, so that 7157 and '7157' differ, without numpy's wrapping."""
    return repr(value.item() if hasattr(value, "item") else value)


def preview(items: Iterable[object], limit: int = 5) -> str:
    """List the first few items for a message: `'a', 'b' and 3 more`."""
    remaining = iter(items)
    shown = ", ".join(quoted(item) for item in islice(remaining, limit))
    n_hidden = sum(1 for _ in remaining)
    return f"{shown} and {n_hidden:,} more" if n_hidden else shown


def counted(number: int, noun: str) -> str:
    """`1 sample`, `2,000 samples`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {preview(choices, 20)}; found {quoted(value)}.")


def require_share(name: str, value: object, *, allow_zero: bool = True) -> None:
    """Require a number in [0, 1], or in (0, 1] without `allow_zero`."""
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 and (allow_zero or value != 0)):
        interval = "[0, 1]" if allow_zero else "(0, 1]"
        raise InputError(f"{name} must be a number in {interval}; found {quoted(value)}.")


def require_amount(name: str, value: object) -> None:
    if not is_weight(value):
        raise InputError(f"{name} must be a number of at least 0; found {quoted(value)}.")


def require_count(name: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(
            f"{name} must be a whole number of at least {minimum}; found {quoted(value)}."
        )


def require_type(value: object, expected: type | UnionType, wanted: str, advice: str = "") -> None:
    """Require an instance of `expected`, which the message calls `wanted`."""
    if not isinstance(value, expected):
        raise InputError(f"expected {wanted}; found a {type(value).__name__}. {advice}".strip())


def require_mapping(value: object, of: str) -> None:
    """Require a mapping that is not empty. `of` says of what: 'names to layers'."""
    require_type(value, Mapping, f"a mapping of {of}")
    if not value:
        raise InputError(f"expected a mapping of {of}; found none.")


def is_weight(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


def require_unique(ids: "pd.Index", what: str) -> None:
    """Require ids that are all present and all different. `what` is a plural: 'sample ids'.

    Afterwards, threads may look names up in `ids` at the same time.
    """
    if ids.nlevels == 1 and ids.hasnans:
        position = int(ids.isna().argmax()) + 1
        raise InputError(f"{what} must not be missing; number {position} is. Name it or drop it.")
    # pandas fills an index's hash table on first use, and another thread would see it half full.
    with _lookups:
        if is_unique := ids.is_unique:
            ids.get_indexer(ids[:1])
    if not is_unique:
        repeated = preview(ids[ids.duplicated()].unique(), 10)
        raise InputError(f"{what} must be unique; repeated: {repeated}. Rename or merge them.")


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra of multiplexwalk brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"this needs {module.partition('.')[0]}; "
            f"in a clone of multiplexwalk, run: pip install '.[{extra}]'",
            name=module,
        ) from error
