"""The steps of a study, and the reasons for those that the cohort did not allow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.runtime.remarks import warn


class Steps:
    def __init__(self, progress: Callable[[str], None] | None) -> None:
        self.skipped: dict[str, str] = {}
        self.announce = progress or (lambda title: None)

    @contextmanager
    def attempt(self, title: str, *, requested: bool = False) -> Iterator[None]:
        """A step that a cohort may not allow. Skipping one that was asked for is a warning."""
        self.announce(title)
        try:
            yield
        except (InputError, ConvergenceError, ModuleNotFoundError) as error:
            self.skipped[title] = str(error)
            if requested:
                warn(f"skipped the {title.lower()}: {error}")
