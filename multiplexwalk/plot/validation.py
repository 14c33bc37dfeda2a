"""The curve of a cross-validation."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from multiplexwalk.errors import InputError
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.marks import open_frame
from multiplexwalk.ranking.recovery import CrossValidation
from multiplexwalk.view.style import category_colors


def recall_curve(
    results: CrossValidation | Mapping[str, CrossValidation], *, ax: Axes | None = None
) -> Axes:
    """Draw the share of held-out genes within each rank, beside what chance would give.

    Parameters
    ----------
    results
        What `cross_validate` returns, or a mapping of names to several, to compare them.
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
    >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
    >>> ax = mw.plot.recall_curve(mw.cross_validate(chain, ["A", "B"]), ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['walk (AUROC 0.750)', 'chance']
    """
    named = results if isinstance(results, Mapping) else {"walk": results}
    if not named or not all(isinstance(result, CrossValidation) for result in named.values()):
        raise InputError("expected the result of mw.cross_validate, or a mapping of names to them.")
    ax = axes(ax, (5.5, 4))
    colors = category_colors(list(named))
    last = max(result.ranks["rivals"].max() for result in named.values()) + 1
    for name, result in named.items():
        ranks = np.sort(result.ranks["rank"])
        steps = np.unique([1, *ranks, last])
        recall = np.searchsorted(ranks, steps, side="right") / len(ranks)
        label = f"{literal(name, 30)} (AUROC {result.auroc:.3f})"
        ax.step(steps, recall, where="post", color=colors[name], label=label)
    chance = np.geomspace(1, last, 100)
    ax.plot(chance, chance / last, color="grey", linestyle=":", label="chance")
    ax.set(xscale="log", xlim=(1, last), ylim=(0, 1.02))
    ax.set(xlabel="Rank", ylabel="Share of held-out genes at or above the rank")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    open_frame(ax)
    # A curve may pass through any corner, so the legend stands above the axes.
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize="small")
    return ax
