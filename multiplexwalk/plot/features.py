"""Heatmaps of features by samples: the markers, all the layers together, and mutations."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from multiplexwalk.checks import quoted, require_count
from multiplexwalk.errors import InputError
from multiplexwalk.names import is_among
from multiplexwalk.numerics.scaling import z_scores
from multiplexwalk.omics.cohort import Tables
from multiplexwalk.omics.labels import Labels, in_order, matched
from multiplexwalk.omics.matrix import Table
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.cells import (
    Z_LIMIT,
    add_colorbar,
    feature_rows,
    name_row,
    ordered_samples,
    part_subtypes,
    pooled,
)
from multiplexwalk.plot.marks import subtype_strip
from multiplexwalk.subtypes.clinical import classify
from multiplexwalk.subtypes.contrasts import best_markers, differential

_GAP = "0.75"
_SCORES = colormaps["RdBu_r"].with_extremes(bad=_GAP)
_PRESENCE = LinearSegmentedColormap.from_list("", ["#F2F2F2", "#1B1B1B"]).with_extremes(bad=_GAP)
# No track has the colours of the subtypes or of the values.
_TRACK_RAMPS = ("Purples", "Greens", "YlOrBr", "RdPu", "GnBu")
_MAX_LEVELS = 6
# In rows of a layer's block: the height of a clinical track, and the space between two blocks.
_TRACK_SHARE, _SPACE_SHARE = 0.14, 0.07


def markers(
    tables: Tables | Table,
    labels: Labels,
    ranking: pd.DataFrame,
    *,
    n_features: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw a heatmap of the standardised values of each subtype's best marker features.

    The subtypes take turns to choose their best remaining high and low markers, so that each is
    shown. A sample that lacks a feature's layer is grey.

    Parameters
    ----------
    tables, labels
        Those from which the ranking was made.
    ranking
        The result of `differential` or `rank_features`.
    n_features
        How many features to draw.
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
    >>> cohort = mw.datasets.planted_groups(60, (20,), 3, separation=12)
    >>> ranking = mw.differential(cohort, cohort.labels)
    >>> ax = mw.plot.markers(cohort, cohort.labels, ranking, n_features=6, ax=Figure().subplots())
    >>> ax.images[0].get_array().shape  # features by samples
    (6, 60)
    """
    require_count("n_features", n_features)
    tables, ordered = ordered_samples(tables, labels)
    top = _chosen(ranking, ordered, n_features)
    cells = pooled(z_scores(feature_rows(tables, top, ordered.index).T).T)
    ax = axes(ax, (7.5, 1.2 + 0.16 * max(len(top), 8)))
    image = _draw(
        ax, cells, len(ordered), 0, len(top), cmap=_SCORES, norm=Normalize(-Z_LIMIT, Z_LIMIT)
    )
    for row, (layer, feature) in enumerate(zip(top["layer"], top["feature"], strict=True)):
        name_row(
            ax,
            row + 0.5,
            literal(feature, 26) + (f" ({literal(layer, 14)})" if len(tables) > 1 else ""),
        )
    _frame(ax, ordered, len(top), 1.3 / max(len(top), 8))
    add_colorbar(ax, image, "Standardised value", "both")
    return ax


def multiomics(
    tables: Tables | Table,
    labels: Labels,
    ranking: pd.DataFrame | None = None,
    *,
    clinical: pd.DataFrame | None = None,
    n_features: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Draw a block of markers for each layer, below tracks of the subtypes and of clinical data.

    Values are standardised, and features of 0 and 1 are white and black. What is missing is grey.

    Parameters
    ----------
    tables, labels
        As in `differential`.
    ranking
        Its result, if you have it already.
    clinical
        A few clinical columns, indexed by sample. Each becomes a track.
    n_features
        How many features each layer shows. The subtypes take turns to choose them.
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
    >>> acc = mw.datasets.load_acc()
    >>> stage = acc.clinical[["pathologic_stage"]]
    >>> len(mw.plot.multiomics(acc, acc.labels, clinical=stage, ax=Figure().subplots()).images)
    4
    """
    require_count("n_features", n_features)
    ranking = differential(tables, labels) if ranking is None else ranking
    tables, ordered = ordered_samples(tables, labels)
    ax, n = axes(ax, (9.6, 2 + 1.1 * len(tables))), len(ordered)
    tracks = (
        pd.DataFrame()
        if clinical is None
        else matched(pd.DataFrame(clinical), ordered.index, "clinical table")
    )
    keys: list[tuple[Patch, str]] = []
    top = 0.0
    for number, (name, column) in enumerate(tracks.items()):
        colors, own_keys = _track(column, _TRACK_RAMPS[number % len(_TRACK_RAMPS)])
        cells = np.stack([pooled(channel[None]) for channel in colors.T], axis=-1)
        _draw(ax, cells.clip(0, 1), n, top, top + 0.9 * _TRACK_SHARE)
        name_row(ax, top + _TRACK_SHARE / 2, literal(name, 22))
        keys += [(Patch(visible=False), literal(name, 22)), *own_keys]
        top += _TRACK_SHARE
    scale = Normalize(-Z_LIMIT, Z_LIMIT)
    for layer in tables:
        if (top_features := best_markers(ranking[ranking["layer"] == layer], n_features)).empty:
            continue
        values = feature_rows(tables, top_features, ordered.index)
        is_binary = np.isin(values[~np.isnan(values)], (0, 1)).all()
        looks = (
            {"cmap": _PRESENCE, "norm": Normalize(0, 1)}
            if is_binary
            else {"cmap": _SCORES, "norm": scale}
        )
        top += _SPACE_SHARE * (top > 0)
        _draw(ax, pooled(values if is_binary else z_scores(values.T).T), n, top, top + 1, **looks)
        name_row(ax, top + 0.5, f"{literal(layer, 22)}\n{len(values)} features")
        top += 1
    _frame(ax, ordered, top, 0.16 / top)
    ax.spines[:].set_visible(False)
    _add_keys(ax, keys, scale)
    return ax


def oncoprint(
    table: Table,
    labels: Labels,
    *,
    n_features: int = 20,
    title: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw which samples of each subtype have which mutations.

    Features that differ between subtypes come first, with a star for a false discovery rate below
    5%, and then the commonest. Beside each is its frequency, and the subtype that has it most.

    Parameters
    ----------
    table
        Samples by features, of 0 and 1.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the samples' order.
    n_features
        How many features to draw.
    title
        What the features are, for the label of the samples' axis.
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
    >>> acc = mw.datasets.load_acc(["mutation"])
    >>> labels = acc.labels.reindex(acc.tables["mutation"].index)
    >>> ax = mw.plot.oncoprint(acc.tables["mutation"], labels, n_features=5, ax=Figure().subplots())
    >>> len(ax.images[0].get_array())
    5
    """
    require_count("n_features", n_features)
    tables, ordered = ordered_samples({"features": table}, labels)
    ordered = ordered[is_among(ordered.index, tables["features"].samples)]
    tests = differential(tables, ordered).dropna(subset="effect")
    if tests["frequency"].isna().any():
        other = quoted(tests["feature"][tests["frequency"].isna()].iloc[0])
        raise InputError(f"an oncoprint takes a table of 0 and 1, and feature {other} is not.")
    tests["hits"] = tests["frequency"] * tests["n_samples"]
    by_feature = tests.groupby("feature", sort=False)
    top = (
        tests.loc[by_feature["frequency"].idxmax()]
        .set_index("feature", drop=False)
        .rename_axis(None)
    )
    top["overall"] = by_feature["hits"].sum() / by_feature["n_samples"].sum()
    top["differs"] = by_feature["fdr"].min() < 0.05
    top = top.sort_values(["differs", "overall"], ascending=False, kind="stable").head(n_features)
    values = feature_rows(tables, top, ordered.index)
    # Within a subtype, the samples with the first feature come first, then those with the second.
    order = np.lexsort((*-np.nan_to_num(values[::-1]), in_order(ordered)[0]))
    ax = axes(ax, (8, 1 + 0.18 * max(len(top), 6)))
    _draw(
        ax, pooled(values[:, order]), len(order), 0, len(top), cmap=_PRESENCE, norm=Normalize(0, 1)
    )
    ax.hlines(range(1, len(top)), 0, len(order), "white", linewidth=1.5)
    for row, own in enumerate(top.itertuples()):
        name_row(ax, row + 0.5, literal(own.feature, 24) + " *" * own.differs)
        most = f"{own.overall:.0%}; {own.frequency:.0%} of {literal(own.subtype, 14)}"
        name_row(ax, row + 0.5, most, on_right=True)
    _frame(ax, ordered.iloc[order], len(top), 1.2 / max(len(top), 6))
    if title is not None:
        ax.set_xlabel(f"{literal(title, 32)}: {ax.get_xlabel()}")
    return ax


def _chosen(ranking: pd.DataFrame, ordered: pd.Series, count: int) -> pd.DataFrame:
    top = best_markers(ranking, count)
    if top.empty or not top["subtype"].isin(ordered.unique()).all():
        raise InputError("expected the result of differential or rank_features for these labels.")
    return top


def _draw(
    ax: Axes,
    cells: np.ndarray,
    n_samples: int,
    top: float,
    bottom: float,
    **looks: Any,  # noqa: ANN401
) -> AxesImage:
    return ax.imshow(
        cells, aspect="auto", interpolation="none", extent=(0, n_samples, bottom, top), **looks
    )


def _frame(ax: Axes, ordered: pd.Series, height: float, strip: float) -> None:
    subtype_strip(ax, ordered, strip)
    part_subtypes(ax, ordered, 0, height)
    ax.set(xticks=[], yticks=[], xlim=(0, len(ordered)), ylim=(height, 0))
    ax.set_xlabel(f"{len(ordered):,} samples, by subtype")


def _track(values: pd.Series, ramp: str) -> tuple[np.ndarray, list[tuple[Patch, str]]]:
    """Each sample's colour, and the keys of the legend."""
    column, shades = classify(values), colormaps[ramp].with_extremes(bad=_GAP)
    if column.kind == "other" or not column.is_known.any():
        raise InputError(f"cannot draw {quoted(values.name)}: {column.note or 'no values'}.")
    levels = np.linspace(0.15, 0.95, len(column.levels))
    names = [f"{own:.3g}" if isinstance(own, float) else literal(own, 40) for own in column.levels]
    shown = list(range(len(levels)))
    if column.kind == "number":
        shown = [0, len(levels) - 1]
    elif len(levels) > _MAX_LEVELS:
        counts = np.bincount(column.codes[column.is_known], minlength=len(levels))
        shown = sorted(np.argsort(-counts, kind="stable")[: _MAX_LEVELS - 1].tolist())
        levels = np.append(np.zeros(len(levels)), 0)
        levels[shown] = np.linspace(0.3, 0.95, len(shown))
        names, shown = [*names, "other"], [*shown, len(names)]
    colors = shades(np.where(column.is_known, levels[column.codes], np.nan))[:, :3]
    return colors, [(Patch(fc=shades(levels[at]), ec="0.6", lw=0.4), names[at]) for at in shown]


def _add_keys(ax: Axes, keys: list[tuple[Patch, str]], scale: Normalize) -> None:
    """One legend for the tracks and the values, in which a key without a patch is a heading."""
    steps = [
        (Patch(color=_SCORES(scale(z))), f"{z:+d}" if z else "0") for z in (Z_LIMIT, 0, -Z_LIMIT)
    ]
    keys = [
        *keys,
        (Patch(visible=False), "standard deviations"),
        *steps,
        (Patch(color=_GAP), "missing"),
    ]
    legend = ax.legend(
        *zip(*keys, strict=True),
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="x-small",
        handlelength=1,
        labelspacing=0.25,
        borderaxespad=0.3,
    )
    for (patch, _), text in zip(keys, legend.get_texts(), strict=True):
        text.set_fontweight("normal" if patch.get_visible() else "bold")
