"""Checks of arguments that many functions share."""

import importlib
from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral, Real
from types import ModuleType
from typing import TYPE_CHECKING, Any

from multiplexwalk.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Any machine has this much to spare, so smaller jobs skip the question.
_TRIVIAL_BYTES = 2**27


def quoted(value: Any) -> str:
    """Show a value as Python would, so that 7157 and '7157' differ, without numpy's wrapping."""
    return repr(value.item() if hasattr(value, "item") else value)


def preview(items: Iterable[Any], limit: int = 5) -> str:
    """List the first few items for a message: `'a', 'b' and 3 more`."""
    remaining = iter(items)
    shown = ", ".join(quoted(item) for item in islice(remaining, limit))
    n_hidden = sum(1 for _ in remaining)
    return f"{shown} and {n_hidden:,} more" if n_hidden else shown


def counted(number: int, noun: str) -> str:
    """`1 sample`, `2,000 samples`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    if value not in list(choices):
        raise InputError(f"{name} must be one of {preview(choices, 20)}; found {quoted(value)}.")


def require_share(name: str, value: Any, *, allow_zero: bool = True) -> None:
    """Require a number in [0, 1], or in (0, 1] without `allow_zero`."""
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 and (allow_zero or value != 0)):
        interval = "[0, 1]" if allow_zero else "(0, 1]"
        raise InputError(f"{name} must be a number in {interval}; found {quoted(value)}.")


def require_count(name: str, value: Any, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(
            f"{name} must be a whole number of at least {minimum}; found {quoted(value)}."
        )


def require_unique(ids: "pd.Index", what: str) -> None:
    """Require ids that are all present and all different. `what` is a plural: 'sample ids'."""
    if ids.nlevels == 1 and ids.hasnans:
        position = int(ids.isna().argmax()) + 1
        raise InputError(f"{what} must not be missing; number {position} is. Name it or drop it.")
    if not ids.is_unique:
        repeated = preview(ids[ids.duplicated()].unique(), 10)
        raise InputError(f"{what} must be unique; repeated: {repeated}. Rename or merge them.")


def require_memory(n_bytes: float, job: str, alternative: str) -> None:
    """Refuse at once a job whose estimated peak would not fit in the memory that is free."""
    if n_bytes < _TRIVIAL_BYTES:
        return
    import psutil

    free = psutil.virtual_memory().available
    if n_bytes > free:
        raise InputError(
            f"{job} needs about {n_bytes / 2**30:,.1f} GiB of memory and "
            f"{free / 2**30:,.1f} GiB is free. {alternative}"
        )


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
