"""A clinical column by subtype: boxes for numbers, stacked bars for categories."""

from collections.abc import Hashable
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.partitions import cross_table
from multiplexwalk.omics.labels import Labels, in_order, matched, named_labels
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.marks import open_frame, side_legend
from multiplexwalk.subtypes.clinical import classify
from multiplexwalk.view.style import category_colors

_MAX_POINTS = 600
_MAX_LEVELS = 8
_AXIS_CHARACTERS = 36
_MAX_TICKS = 15


def clinical(values: pd.Series, labels: Labels, *, ax: Axes | None = None) -> Axes:
    """Draw one clinical column by subtype, read as `associate` reads it.

    Numbers are boxes whose whiskers span the range, with a point for each of up to 600 samples.
    Categories are shares, with all but the eight commonest joined as "other".

    Parameters
    ----------
    values
        The column, indexed by sample. Its name is the title.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of `values`.
    ax
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> from matplotlib.figure import Figure
    >>> stage = pd.Series(["I", "I", "II", "II", "III", "III"], name="stage")
    >>> ax = mw.plot.clinical(stage, [1, 1, 1, 2, 2, 2], ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['III', 'II', 'I']
    """
    if isinstance(values, pd.DataFrame):
        raise InputError("plot one clinical column at a time; found a table. Pick a column.")
    values = pd.Series(values)
    subtypes = named_labels(labels, samples=values.index)
    values = matched(values, subtypes.index, "clinical column")
    column = classify(values)
    if column.kind == "other" or not column.is_known.any():
        raise InputError(f"cannot plot {quoted(values.name)}: {column.note or 'no values'}.")
    codes = column.codes[column.is_known]
    groups, names = in_order(subtypes[column.is_known])
    ax = axes(ax, (4.5, 3.2))
    if column.kind == "number":
        _boxes(ax, pd.Series(column.levels[codes]), groups, names, category_colors(subtypes))
    else:
        _bars(ax, cross_table(groups, codes), column.levels)
    _name_subtypes(ax, names, np.bincount(groups))
    if values.name is not None:
        ax.set_title(literal(values.name, 40), fontsize="medium", loc="left")
    open_frame(ax)
    return ax


def _name_subtypes(ax: Axes, names: pd.Index, sizes: np.ndarray) -> None:
    """Label the x axis with as much as fits: sizes too, names alone, or some of the names."""
    ticks, title = [literal(name, 12) for name in names], "Subtype"
    if len(ticks) * len(f"({sizes.max():,})") <= _AXIS_CHARACTERS:
        ticks = [f"{tick}\n({size:,})" for tick, size in zip(ticks, sizes, strict=True)]
        title += " (samples)"
    step = -(-len(ticks) // _MAX_TICKS)
    ax.set_xticks(range(0, len(ticks), step), ticks[::step], fontsize="small")
    ax.set(xlabel=title, xlim=(-0.6, len(ticks) - 0.4))


def _boxes(
    ax: Axes, values: pd.Series, groups: np.ndarray, names: pd.Index, colors: dict[Hashable, str]
) -> None:
    if values.dtype.kind == "M":
        numbers, unit = values.dt.year + (values.dt.dayofyear - 1) / 366, "Year"
    elif values.dtype.kind == "m":
        numbers, unit = values / pd.Timedelta(days=1), "Days"
    else:
        numbers, unit = values, "Value"
    parts = [np.sort(numbers.to_numpy(float)[groups == code]) for code in range(len(names))]
    style = {"patch_artist": True, "whis": (0, 100), "showcaps": False, "manage_ticks": False}
    line = {"color": "black", "linewidth": 1.4}
    boxes = ax.boxplot(parts, positions=range(len(parts)), widths=0.6, medianprops=line, **style)  # type: ignore[arg-type]
    rng = np.random.default_rng(0)
    for code, (name, box, part) in enumerate(zip(names, boxes["boxes"], parts, strict=True)):
        box.set(facecolor=(colors[name], 0.3), edgecolor=colors[name])
        if len(values) <= _MAX_POINTS:
            spread = code + rng.uniform(-0.2, 0.2, len(part))
            ax.plot(spread, part, "o", color=colors[name], markersize=3, markeredgewidth=0)
    ax.set_ylabel(unit)
    ax.locator_params("y", nbins=4)


def _bars(ax: Axes, counts: np.ndarray, levels: np.ndarray) -> None:
    names = [fill(literal(level, 56), 24) for level in levels]
    # One ramp, so that no category takes the colour of a subtype and stages run light to dark.
    shades = list(colormaps["magma_r"](np.linspace(0.08, 0.88, min(len(names), _MAX_LEVELS))))
    if len(names) > _MAX_LEVELS:
        kept = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:_MAX_LEVELS])
        counts = np.column_stack([counts[:, kept], np.delete(counts, kept, axis=1).sum(axis=1)])
        names, shades = [*(names[i] for i in kept), "other"], [*shades, "lightgrey"]
    shares = 100 * counts / counts.sum(axis=1, keepdims=True)
    for share, top, shade in zip(shares.T, shares.cumsum(axis=1).T, shades, strict=True):
        spans = zip(np.flatnonzero(share), (top - share)[share > 0], top[share > 0], strict=True)
        corners = [[(x - 0.4, a), (x + 0.4, a), (x + 0.4, b), (x - 0.4, b)] for x, a, b in spans]
        ax.add_collection(PolyCollection(corners, fc=shade, ec="white", lw=0.5), autolim=False)
    side_legend(ax, [Patch(color=shade) for shade in shades[::-1]], names[::-1], None)
    ax.set(ylabel="Share of subtype (%)", ylim=(0, 100), yticks=[0, 50, 100])
