"""The gene sets that hold a subtype's markers."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from multiplexwalk.checks import require_count
from multiplexwalk.errors import InputError
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.marks import open_frame, side_legend
from multiplexwalk.view.style import category_colors


def enrichment(
    table: pd.DataFrame,
    *,
    n_sets: int = 15,
    colors: Mapping[Hashable, ColorType] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the best gene sets as bars of -log10 p, pale unless their FDR is below 5%.

    Parameters
    ----------
    table
        The result of `enrich`. Where it names subtypes, the bars have their colours.
    n_sets
        How many rows to draw. The subtypes take turns, so that each has its best ones.
    colors
        A colour for every subtype. None gives those of the other figures.
    ax
        The axes to draw on. None makes a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from matplotlib.figure import Figure
    >>> gene_sets = {"early": ["A", "B", "C"], "late": ["B", "G", "H"]}
    >>> table = mw.enrich(["A", "B"], gene_sets, background=list("ABCDEFGH"))
    >>> ax = mw.plot.enrichment(table, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_yticklabels()]
    ['early', 'late']
    """
    require_count("n_sets", n_sets)
    if table.empty:
        raise InputError("no gene set holds a marker, so there is nothing to draw.")
    top = table.sort_values("pvalue", kind="stable")
    if "subtype" in top:
        top = top.assign(
            turn=top.groupby("subtype", observed=True).cumcount(), is_pale=top["fdr"] >= 0.05
        )
        # Each subtype gets a row, and beyond that the significant ones come first.
        top = top.assign(is_pale=top["is_pale"] & (top["turn"] > 0))
        top = (
            top.sort_values(["is_pale", "turn"], kind="stable")
            .head(n_sets)
            .sort_values(["subtype", "pvalue"])
        )
    top = top.head(n_sets)
    ax = axes(ax, (7.5, 1 + 0.2 * len(top)))
    names, shades = (
        [literal(name, 44) for name in top["gene_set"]],
        list[ColorType](["0.5"] * len(top)),
    )
    if "subtype" in top:
        colors = {**category_colors(table["subtype"]), **(colors or {})}
        shades = [colors[subtype] for subtype in top["subtype"]]
        lists = zip(names, top["layer"], top["direction"], strict=True)
        names = [f"{name} ({literal(layer, 12)} {direction})" for name, layer, direction in lists]
        shown = [subtype for subtype in colors if subtype in set(top["subtype"])]
        handles = [Patch(color=colors[subtype]) for subtype in shown]
        side_legend(ax, handles, [literal(subtype, 20) for subtype in shown], "Subtype")
    fills = [
        (shade, 1 if fdr < 0.05 else 0.2) for shade, fdr in zip(shades, top["fdr"], strict=True)
    ]
    lengths = -np.log10(top["pvalue"].clip(lower=1e-300))
    ax.barh(range(len(top)), lengths, 0.7, color=fills, edgecolor=shades)
    ax.set_yticks(range(len(top)), names, fontsize="small")
    ax.set(xlabel="−log10 p (pale: FDR of 5% or more)", ylim=(len(top) - 0.4, -0.6))
    open_frame(ax)
    return ax
