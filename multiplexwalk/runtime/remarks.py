"""The one record of what a job has to say about its data.

Python's warning filters belong to the whole process. A record belongs to the thread that opened
it, so jobs that run side by side never get each other's remarks.
"""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from multiplexwalk.errors import DataWarning


@dataclass
class Remarks:
    """Sentences about `subject`, such as a file or a layer. Subjects may share one `lines`."""

    subject: str = ""
    lines: list[str] = field(default_factory=list)

    def note(self, sentence: str) -> str:
        """Record a routine fact, once, and return it as recorded."""
        line = f"{self.subject}: {sentence}" if self.subject else sentence
        if line not in self.lines:
            self.lines.append(line)
        return line

    def warn(self, sentence: str) -> None:
        """Record a loss or a choice that the user should check, and warn of it."""
        warn(self.note(sentence))

    def on(self, subject: str) -> "Remarks":
        return Remarks(subject, self.lines)


_record: ContextVar[Remarks | None] = ContextVar("record", default=None)


def warn(message: str) -> None:
    """Issue a `DataWarning` that points at the user's line, unless warnings are being held."""
    if (record := _record.get()) is not None:
        record.note(message)
        return
    frame, level = inspect.currentframe(), 1
    # A decorator such as `working` puts a frame of contextlib between ours.
    while frame and frame.f_globals.get("__name__", "").startswith(("multiplexwalk", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, DataWarning, stacklevel=level)


@contextmanager
def held_warnings() -> Iterator[list[str]]:
    """Keep the block's warnings from the user, and yield the list in which they gather."""
    record = Remarks()
    token = _record.set(record)
    try:
        yield record.lines
    finally:
        _record.reset(token)
