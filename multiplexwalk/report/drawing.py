"""Drawing a report's figures, each once, for its files and for its page."""

import io
import threading
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from multiplexwalk.errors import InputError
from multiplexwalk.runtime.remarks import held_warnings
from multiplexwalk.runtime.staging import Draft

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# What draws each figure, or finds that there is nothing to draw.
type Figures = Mapping[str, Callable[[], Figure | None]]

_METADATA = {
    "svg": ["Date", "Creator", "Format", "Type"],
    "pdf": ["CreationDate", "Creator", "Producer"],
}
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "svg.fonttype": "none",  # text stays text: small, searchable, and editable for a paper
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "multiplexwalk",  # the same study gives the same bytes
}


# matplotlib's settings and Python's warning filters belong to the whole process.
_drawing = threading.Lock()


def write_figures(figures: Figures, draft: Draft) -> tuple[dict[str, str], dict[str, str]]:
    """Each figure's SVG in base 64, and the reason for each one that could not be drawn."""
    import matplotlib

    drawn, failures = {}, {}
    # The study has already said what there is to say about its tables.
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings(), held_warnings():
        # The browser sets the text, in a font that has the letter.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for name, draw in figures.items():
            try:
                if figure := draw():
                    files = _as_files(figure)
                    for suffix, content in files.items():
                        (draft / f"figures/{name}.{suffix}").write_bytes(content)
                    drawn[name] = b64encode(files["svg"]).decode()
            except InputError as error:
                failures[f"The figure {name}"] = str(error)
    return drawn, failures


def _as_files(figure: "Figure") -> dict[str, bytes]:
    # Left to savefig, the layout would cost a whole extra drawing.
    layout: Any = figure.get_layout_engine()
    layout.set(h_pad=0.09)
    layout.execute(figure)
    figure.set_layout_engine(None)
    files = {suffix: io.BytesIO() for suffix in _METADATA}
    for suffix, left_out in _METADATA.items():
        figure.savefig(files[suffix], format=suffix, metadata=dict.fromkeys(left_out))
    return {suffix: file.getvalue() for suffix, file in files.items()}


def panels(count: int, size: tuple[float, float], per_row: int = 1) -> tuple["Figure", list[Any]]:
    """A figure of `count` axes, each of `size` inches."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    n_rows = -(-count // per_row)
    n_columns = -(-count // n_rows)
    figure = Figure((size[0] * n_columns, size[1] * n_rows), dpi=72, layout="constrained")
    FigureCanvasSVG(figure)
    grid = figure.add_gridspec(n_rows, n_columns)
    return figure, [figure.add_subplot(grid[i]) for i in range(count)]


def single(
    size: tuple[float, float], draw: Callable[..., object], *data: object, **options: object
) -> "Figure":
    figure, (ax,) = panels(1, size)
    draw(*data, ax=ax, **options)
    return figure
