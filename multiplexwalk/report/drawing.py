"""Drawing a report's figures, each once, for its files and for its page."""

import sys
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from multiplexwalk.errors import InputError
from multiplexwalk.report.rendering import Files, Renderer, SecondProcess
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import held_warnings
from multiplexwalk.runtime.staging import Draft
from multiplexwalk.runtime.threads import thread_count

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What draws each figure, or finds that there is nothing to draw.
type Figures = Mapping[str, Callable[[], Figure | None]]

_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "svg.fonttype": "none",  # text stays text: small, searchable, and editable for a paper
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "multiplexwalk",  # the same study gives the same bytes
}
# matplotlib's settings and Python's warning filters belong to the whole process.
_drawing = threading.Lock()


class Drawn(NamedTuple):
    """Each figure's SVG in base 64, and the reason for each one that could not be drawn."""

    figures: dict[str, str]
    failures: dict[str, str]


@contextmanager
def writing_figures(
    wanted: Callable[[], Figures], draft: Draft, n_jobs: int | None
) -> Iterator[Drawn]:
    """Write the figures by the end of the block. A second process renders what it can meanwhile.

    `wanted` is called once that process is starting, so that both load matplotlib at once.
    """
    with _drawing, ExitStack() as stack:
        fonts = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        send = stack.enter_context(_second_process(fonts, n_jobs))
        import matplotlib

        stack.enter_context(matplotlib.rc_context(_STYLE))
        drawn, sent = Drawn({}, {}), {}
        figures = wanted()
        for name, draw in with_progress(figures.items(), "Drawing"):
            try:
                # The study has already said what there is to say about its tables.
                with held_warnings():
                    if figure := draw():
                        sent[name] = figure, send(figure)
            except InputError as error:
                drawn.failures[f"The figure {name}"] = str(error)
        yield drawn
        renderer = Renderer(fonts)
        # The two processes work from opposite ends until they meet.
        for name in with_progress(reversed(sent), "Saving figures"):
            figure, future = sent[name]
            files = (None if future.cancel() else future.result()) or renderer.render(figure)
            for suffix, content in files.items():
                (draft / f"figures/{name}.{suffix}").write_bytes(content)
            drawn.figures[name] = b64encode(files["svg"]).decode()


@contextmanager
def _second_process(
    fonts: str, n_jobs: int | None
) -> Iterator[Callable[["Figure"], Future[Files | None]]]:
    """Yield the way to queue a figure for it. Without such a process the figure just waits."""
    process = None
    # A frozen program's executable is the program, and not Python.
    if thread_count(n_jobs) > 1 and sys.executable and not getattr(sys, "frozen", False):
        with suppress(OSError):
            process = SecondProcess(fonts)
    if process is None:
        yield lambda figure: Future()
        return
    queue = ThreadPoolExecutor(1)
    try:
        import matplotlib
        from matplotlib.font_manager import fontManager

        settings = {
            key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"
        }
        queue.submit(process.configure, settings | _STYLE, fontManager.ttflist)
        yield lambda figure: queue.submit(process.render, figure)
    finally:
        process.stop()
        queue.shutdown(cancel_futures=True)
        process.close()


def panels(count: int, size: tuple[float, float], per_row: int = 1) -> tuple["Figure", list[Any]]:
    """A figure of `count` axes, each of `size` inches."""
    from matplotlib.figure import Figure

    n_rows = -(-count // per_row)
    n_columns = -(-count // n_rows)
    figure = Figure((size[0] * n_columns, size[1] * n_rows), dpi=72, layout="constrained")
    grid = figure.add_gridspec(n_rows, n_columns)
    return figure, [figure.add_subplot(grid[i]) for i in range(count)]


def single(
    size: tuple[float, float], draw: Callable[..., object], *data: object, **options: object
) -> "Figure":
    figure, (ax,) = panels(1, size)
    draw(*data, ax=ax, **options)
    return figure
