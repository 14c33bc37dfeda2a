"""Progress bars and running clocks, for someone who is there to see them."""

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import length_hint

from multiplexwalk.runtime.threads import in_task

# Seconds for which a step runs before it is shown, and between the ticks of a clock.
_DELAY = 1

_has_clock: ContextVar[bool] = ContextVar("has_clock", default=False)


def with_progress[Item](
    items: Iterable[Item], title: str | None, n_items: int | None = None
) -> Iterator[Item]:
    """Show a bar while the items are read, or just a count if their number is unknown or 0."""
    if title is None or not _is_watched():
        return iter(items)
    from tqdm import tqdm

    total = length_hint(items) if n_items is None else n_items
    return iter(tqdm(items, desc=title, total=total, leave=False, delay=_DELAY))


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show a clock during a step that has no parts to count. The outermost one alone shows."""
    if _has_clock.get() or not _is_watched():
        yield
        return
    done = threading.Event()

    def tick() -> None:
        if done.wait(_DELAY):
            return
        from tqdm import tqdm

        with tqdm(desc=title, bar_format="{desc} [{elapsed}]", leave=False) as clock:
            while not done.wait(_DELAY):
                clock.refresh()

    token, ticker = _has_clock.set(True), threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
        _has_clock.reset(token)


def _is_watched() -> bool:
    """On a terminal or in a notebook, but not in a log, nor inside a batch's task."""
    on_screen = sys.stderr is not None and sys.stderr.isatty()
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return (on_screen or in_notebook) and not in_task.get()
