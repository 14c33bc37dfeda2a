"""Kaplan-Meier curves above a table of the numbers at risk, and forest plots."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator
from matplotlib.transforms import Transform, offset_copy
from matplotlib.typing import ColorType

from multiplexwalk import survival
from multiplexwalk.checks import require_type
from multiplexwalk.omics.labels import Column, Labels
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.marks import open_frame, side_legend
from multiplexwalk.view.style import category_colors

_MAX_STEPS = 400
_MAX_CENSOR_MARKS = 300
_ROW_POINTS = 12


def kaplan_meier(
    time: Column,
    event: Column,
    groups: Labels,
    *,
    test: survival.LogRank | bool = True,
    intervals: bool | None = None,
    time_label: str | None = None,
    group_label: str | None = "Subtype",
    colors: Mapping[Hashable, ColorType] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each group's survival, with ticks for censored patients and the numbers at risk.

    Parameters
    ----------
    time, event, groups
        As in `survival.logrank`.
    test
        True makes a log-rank test and writes its p-value above the curves. Pass a `LogRank` that
        you already have, or False for none.
    intervals
        Shade the 95% intervals. None does so for up to three groups.
    time_label
        The label of the time axis, such as "Months". None has the unit that the reader found.
    group_label
        The title of the legend, or None for no title.
    colors
        A colour for every group. None gives the colours that subtypes have in all other figures.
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
    >>> time, event, groups = [2, 3, 5, 8, 9, 12], [1, 1, 1, 1, 0, 1], list("aaabbb")
    >>> test = mw.survival.logrank(time, event, groups, method="chi2")
    >>> ax = mw.plot.kaplan_meier(time, event, groups, test=test, ax=Figure().subplots())
    >>> ax.get_title("right")
    'Log-rank p = 0.025'
    """
    fit = survival.kaplan_meier(time, event, groups)
    n_groups = len(fit.medians)
    if test is True and n_groups > 1:
        test = survival.logrank(time, event, groups)
    ax = axes(ax, (6, 3.8 + n_groups / 6))
    colors = {**category_colors(fit.medians.index), **(colors or {})}
    shaded = n_groups <= 3 if intervals is None else intervals
    lines = [
        _draw_curve(ax, curve, colors[group], shaded)
        for group, curve in fit.curves.groupby("group", sort=False)
    ]
    names = [f"{literal(group, 20)} (n = {n:,})" for group, n in fit.medians["patients"].items()]
    side_legend(ax, lines, names, group_label and literal(group_label, 24))
    if isinstance(test, survival.LogRank):
        ax.set_title(f"Log-rank {test.pvalue_text}", loc="right", fontsize="medium")

    end = fit.curves["time"].max() or 1
    ticks = np.array(MaxNLocator(7, steps=[1, 2, 2.5, 5, 10]).tick_values(0, end))
    ticks = ticks[ticks <= end]
    margin = max(0.04, 0.014 * len(f"{fit.medians['patients'].max():,}"))  # for the first count
    ax.set(xticks=ticks, xlim=(-margin * end, 1.02 * end), ylim=(-0.02, 1.03))
    if time_label is None:
        unit = getattr(time, "attrs", {}).get("time_unit")
        time_label = f"Time ({unit})" if unit else "Time"
    ax.set(xlabel=literal(time_label), ylabel="Survival probability")
    open_frame(ax)
    _draw_risk_table(ax, fit.at_risk(ticks), colors)
    return ax


def forest(model: survival.HazardRatios, *, ax: Axes | None = None) -> Axes:
    """Draw hazard ratios and their intervals on a log scale, with the figures beside them.

    Parameters
    ----------
    model
        The result of `survival.hazard_ratios` or `survival.treatment_interaction`.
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
    >>> model = mw.survival.hazard_ratios([1, 2, 3, 6, 4, 5, 7, 8], [1] * 8, list("aaaabbbb"))
    >>> mw.plot.forest(model, ax=Figure().subplots()).get_yticklabels()[0].get_text()
    'subtype b vs a'
    """
    require_type(model, survival.HazardRatios, "the result of survival.hazard_ratios")
    table, rows = model.table, np.arange(len(model.table))
    ax = axes(ax, (7.5, 1.1 + 0.26 * len(table)))
    ratio, lower, upper = table[["hazard_ratio", "lower", "upper"]].to_numpy().T.clip(1e-3, 1e3)
    ax.axvline(1, color="0.6", linewidth=0.8, linestyle="--")
    ax.hlines(rows, lower, upper, "black", linewidth=1.2)
    ax.plot(ratio, rows, "s", color="black", markersize=5)
    limits = np.nanmin([*lower, 0.5]) / 1.15, np.nanmax([*upper, 2]) * 1.15
    steps = (1, 2, 5) if limits[1] / limits[0] < 300 else (1,)
    ticks = [t for p in range(-3, 4) for s in steps if limits[0] <= (t := s * 10.0**p) <= limits[1]]
    ax.set(xscale="log", xlim=limits, ylim=(len(table) - 0.4, -0.6), xlabel="Hazard ratio")
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks], fontsize="small")
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_yticks(rows, [_term_name(*pair) for pair in table["against"].items()], fontsize="small")
    ax.tick_params(axis="y", length=0)
    place: dict[str, Any] = {
        "transform": ax.get_yaxis_transform(),
        "va": "center",
        "fontsize": "small",
    }
    for row, own in zip(rows.tolist(), table.itertuples(), strict=True):
        figures = (
            f"{own.hazard_ratio:.3g} ({own.lower:.3g} to {own.upper:.3g}), p = {own.pvalue:.2g}"
        )
        ax.text(1.02, row, "no estimate" if np.isnan(own.pvalue) else figures, **place)
    ax.spines[["top", "right", "left"]].set_visible(False)
    return ax


def _term_name(term: str, against: str) -> str:
    if against == "one unit less":
        return f"{literal(term, 36)}, per unit"
    variable = "".join(against.partition(" " if against.startswith("subtype ") else ": ")[:2])
    baseline = against.removeprefix(variable) if term.startswith(variable) else against
    return f"{literal(term, 36)} vs {literal(baseline or against, 18)}"


def _draw_curve(ax: Axes, curve: pd.DataFrame, color: ColorType, shaded: bool) -> Line2D:
    # More steps than this cannot be seen, and make a vector file slow to open.
    steps = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _MAX_STEPS).astype(int))]
    times = np.append(0, steps["time"])
    level, lower, upper = (np.append(1, steps[name]) for name in ("survival", "lower", "upper"))
    if shaded:
        # An interval holds until the next step, even where that step has none of its own.
        lower, upper = pd.Series(lower).ffill(), pd.Series(upper).ffill()
        ax.fill_between(times, lower, upper, step="post", color=color, alpha=0.12, linewidth=0)
    censored = curve[curve["censored"] > 0]
    if len(censored) <= _MAX_CENSOR_MARKS:
        ax.plot(censored["time"], censored["survival"], "|", color=color, markersize=5, mew=0.8)
    return ax.plot(times, level, drawstyle="steps-post", color=color, linewidth=1.6)[0]


def _draw_risk_table(ax: Axes, at_risk: pd.DataFrame, colors: Mapping[Hashable, ColorType]) -> None:
    """Rows hang a fixed number of points below the axes, so they fit a figure of any size."""

    def below(transform: Transform, row: float, x: float = 0) -> dict[str, Any]:
        shifted = offset_copy(transform, ax.figure, x, -40 - _ROW_POINTS * row, units="points")  # type: ignore[arg-type]
        return {"transform": shifted, "fontsize": "small", "va": "center"}

    ax.text(0, 0, "Number at risk", fontweight="bold", **below(ax.transAxes, 0))
    for row, (group, counts) in enumerate(at_risk.iterrows(), 1):
        ax.text(0, 0, "■", color=colors[group], ha="right", **below(ax.transAxes, row, -8))
        ax.text(0, 0, literal(group, 14), ha="right", **below(ax.transAxes, row, -19))
        for moment, count in counts.items():
            place = below(ax.get_xaxis_transform(), row)
            ax.text(moment, 0, f"{count:,}", ha="center", **place).set_in_layout(False)
