"""The errors and the warning that multiplexwalk raises."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The input cannot be used. The message names it, what was found, and what to do."""


class ConvergenceError(RuntimeError):
    """An iteration did not reach its tolerance."""


class DataWarning(UserWarning):
    """The data were usable, but something was dropped, changed or looks suspect."""


def warn(message: str) -> None:
    """Issue a `DataWarning` that points at the user's line, not at ours."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("multiplexwalk"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put `subject`, such as a layer or a file, in front of any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__
