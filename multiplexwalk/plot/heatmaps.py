"""Square heatmaps with samples in order of subtype: of a network, and of resampled clusters."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from multiplexwalk.checks import require_type
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics.sparse import without_diagonal
from multiplexwalk.omics.labels import Labels, in_order, matched, named_labels
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.cells import add_colorbar, by_subtype, pooled, pooling
from multiplexwalk.plot.marks import labels_of_nodes, subtype_strip
from multiplexwalk.subtypes.resampling import Stability


def similarity(
    layer: Layer,
    labels: Labels,
    *,
    title: str | None = None,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a network as a matrix, with samples in order of subtype.

    The diagonal is left out, and the strongest twentieth of the links share the darkest colour.
    Above 400 samples, a cell is the mean over a block of consecutive samples.

    Parameters
    ----------
    layer
        One layer, or a fused network.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of the nodes.
    title
        A title above the matrix, if one is wanted.
    colorbar
        Draw the scale beside the matrix.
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
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> ax = mw.plot.similarity(mw.fusion.run(cohort).fused, cohort.labels, ax=Figure().subplots())
    >>> ax.get_xlabel()
    '60 samples'
    """
    ordered = by_subtype(labels_of_nodes(layer, labels))
    means = pooling(len(ordered))
    links = without_diagonal(layer.aligned(ordered.index))
    cells = (means.T @ (links @ means)).toarray()
    darkest = np.quantile(cells[cells > 0], 0.95) if cells.any() else 1

    ax = axes(ax, (4.8, 4.4))
    n = len(ordered)
    image = ax.imshow(
        cells, "Greys", vmin=0, vmax=darkest, extent=(0, n, n, 0), interpolation="none"
    )
    subtype_strip(ax, ordered, 0.06)
    blocks = f",\nin blocks of about {n / len(cells):,.0f}" if n > len(cells) else ""
    ax.set(xticks=[], yticks=[], xlabel=f"{n:,} samples{blocks}")
    if title is not None:
        ax.set_title(literal(title, 32), y=1.07, fontsize="medium")
    if colorbar:
        add_colorbar(ax, image, "Similarity", "max")
    return ax


def consensus(stability: Stability, labels: Labels, *, ax: Axes | None = None) -> Axes:
    """Draw how often each two samples were clustered together under resampling.

    Clean dark squares are subtypes that always come back. In each, the surest samples are first.

    Parameters
    ----------
    stability
        The result of `stability`.
    labels
        The subtypes that were given to it: a `Subtypes`, or a Series by sample.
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
    >>> found = mw.stability(cohort, cohort.labels, n_resamples=5, n_nulls=3)
    >>> mw.plot.consensus(found, cohort.labels, ax=Figure().subplots()).get_xlabel()
    '60 samples, in 5 resamples'
    """
    require_type(stability, Stability, "the result of mw.stability")
    shares = stability.consensus
    subtypes = matched(named_labels(labels), shares.index, "table of subtypes").dropna()
    order = np.lexsort((-stability.confidence[subtypes.index], in_order(subtypes)[0]))
    ordered: pd.Series = subtypes.iloc[order]
    cells, n = pooled(pooled(shares.loc[ordered.index, ordered.index].to_numpy()).T), len(ordered)
    ax = axes(ax, (5.2, 4.6))
    shades = colormaps["Blues"].with_extremes(bad="0.75")
    image = ax.imshow(cells, shades, vmin=0, vmax=1, extent=(0, n, n, 0), interpolation="none")
    subtype_strip(ax, ordered, 0.05)
    ax.set(
        xticks=[], yticks=[], xlabel=f"{n:,} samples, in {stability.resamples.shape[1]} resamples"
    )
    add_colorbar(ax, image, "Share of resamples together", "neither")
    return ax
