"""The shape of the clusters: principal components, the choice of k, and the layers' support."""

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from scipy import sparse

from multiplexwalk.errors import InputError
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics.sparse import normalize_rows, without_diagonal
from multiplexwalk.numerics.spectra.pca import principal_components
from multiplexwalk.omics.labels import Labels, in_order
from multiplexwalk.plot.canvas import axes, literal
from multiplexwalk.plot.marks import labels_of_nodes, open_frame, side_legend
from multiplexwalk.subtypes.sampling import draw_samples, shuffled_order
from multiplexwalk.view.style import category_colors

if TYPE_CHECKING:
    from multiplexwalk.subtypes.clustering import Subtypes
    from multiplexwalk.subtypes.diagnostics import LayerSupport
    from multiplexwalk.subtypes.vote import Vote

_MAX_POINTS = 3_000
_MARKERS = "osD^vP"
_ACCENT = "#A50F15"
_BAR_WIDTH = 0.22
_FLOW_SPACE = 0.12  # between the bars of a column, in all


def pca(fused: Layer, labels: Labels, *, ax: Axes | None = None) -> Axes:
    """Plot the samples on the first two principal components of the fused network's rows.

    A row is the square roots of a sample's shares of weight to the others, so that a few strong
    links do not take the components. These come from every sample; about 3,000 at most are drawn.

    Parameters
    ----------
    fused
        The network, usually from `fuse`.
    labels
        The subtypes, which give the points their colours and shapes.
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
    >>> ax = mw.plot.pca(mw.fusion.run(cohort).fused, cohort.labels, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['1 (n = 20)', '2 (n = 20)', '3 (n = 20)']
    """
    subtypes = labels_of_nodes(fused, labels)
    if len(subtypes) < 3:
        raise InputError(f"principal components need at least 3 samples; found {len(subtypes)}.")
    subtypes = subtypes.iloc[shuffled_order(subtypes.index)]
    points, shares = _principal_components(
        normalize_rows(without_diagonal(fused.aligned(subtypes.index))).sqrt()
    )
    codes, names = in_order(subtypes)
    shown = draw_samples(subtypes.index, _MAX_POINTS, [codes])

    ax = axes(ax, (5.5, 4))
    size = float(np.clip(85 / np.sqrt(len(shown)), 2.5, 6.5))
    style: dict[str, Any] = {
        "markersize": size,
        "markeredgecolor": "white",
        "markeredgewidth": size / 15,
        "ls": "",
    }
    colors, handles = category_colors(names), []
    for code, name in enumerate(names):
        x, y = points[shown[codes[shown] == code]].T
        handles += ax.plot(x, y, marker=_MARKERS[code % len(_MARKERS)], color=colors[name], **style)
    sizes = zip(names, np.bincount(codes), strict=True)
    side_legend(ax, handles, [f"{literal(name, 20)} (n = {n:,})" for name, n in sizes], "Subtype")
    for handle in ax.get_legend().get_lines():  # type: ignore[union-attr]
        handle.set_markersize(6)
    ax.set_xlabel(f"PC 1 ({100 * shares[0]:.2g}% of variance)")
    ax.set_ylabel(f"PC 2 ({100 * shares[1]:.2g}% of variance)")
    ax.locator_params(nbins=5)
    if len(shown) < len(codes):
        ax.set_title(f"{len(shown):,} of {len(codes):,} samples", loc="right", fontsize="small")
    open_frame(ax)
    return ax


def _principal_components(rows: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The scores on two components, and their shares of the variance."""
    if not rows.nnz:
        raise InputError("the network has no edges, so it has no principal components.")
    n = rows.shape[0]
    vectors, squares = principal_components(rows, np.full((n, 1), n**-0.5), 2)
    # The solver leaves each axis's direction open, and finds only one if the rows lie on a line.
    vectors *= np.sign(vectors[abs(vectors).argmax(axis=0), range(len(squares))])
    total, lacking = rows.power(2).sum() - n * (rows.mean(axis=0) ** 2).sum(), (0, 2 - len(squares))
    return np.pad(vectors * squares**0.5, ((0, 0), lacking)), np.pad(squares / total, lacking)


def cluster_number(vote: "Vote", *, chosen: int | None = None, ax: Axes | None = None) -> Axes:
    """Draw the votes for each number of clusters as bars, and the eigengap as a line.

    Parameters
    ----------
    vote
        The result of `vote_clusters`.
    chosen
        The number that was used, to be marked by a dotted line. None marks nothing.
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
    >>> vote = mw.vote_clusters(mw.fusion.run(cohort).fused, candidates=[2, 3, 4])
    >>> ax = mw.plot.cluster_number(vote, chosen=3, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['Top two of the vote', 'Eigengap', 'Used']
    """
    ax = axes(ax, (5.5, 3.4))
    ks = vote.votes.index
    bars = ax.bar(ks, vote.votes, 0.7, color=np.where(ks.isin(vote.top_two), "0.55", "0.85"))
    ax.set(xticks=ks, yticks=range(0, 8), ylim=(0, 7.4))
    ax.set(xlabel="Number of clusters", ylabel="Votes of the seven indices")
    # The line shares the bars' axes and has its own scale, so that one axes holds the figure.
    scale = 7 / (vote.eigengaps.max() or 1)
    (line,) = ax.plot(vote.eigengaps * scale, "o-", color=_ACCENT, markersize=4, clip_on=False)
    to_score, to_votes = partial(np.multiply, 1 / scale), partial(np.multiply, scale)
    right = ax.secondary_yaxis("right", functions=(to_score, to_votes))
    right.set_ylabel("Eigengap score", color=_ACCENT)
    right.tick_params(colors=_ACCENT)
    handles = [bars[ks.get_loc(vote.top_two[0])], line]
    names = ["Top two of the vote", "Eigengap"]
    if chosen is not None and chosen in ks:
        handles.append(ax.axvline(chosen, color="black", linestyle=":", linewidth=1))
        names.append("Used")
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3}
    ax.legend(handles, names, frameon=False, fontsize="small", **place)
    ax.spines[["top"]].set_visible(False)
    return ax


def cluster_flow(subtypes: "Subtypes", *, ax: Axes | None = None) -> Axes:
    """Draw how the samples flow between clusters as their number grows, with a column for each.

    The bands have the colours of the samples' subtypes. A cluster that is fed by several is a sign
    of too many.

    Parameters
    ----------
    subtypes
        The result of `cluster`, by the spectral method.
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
    >>> subtypes = mw.cluster(mw.fusion.run(cohort).fused)
    >>> ax = mw.plot.cluster_flow(subtypes, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.texts[2:5]]  # the sizes in the second column
    ['20', '20', '20']
    """
    splits = subtypes.splits
    if splits.shape[1] < 2:
        raise InputError(
            f"a flow needs at least 2 numbers of clusters; found {splits.shape[1]}. "
            "Cluster by the spectral method."
        )
    ax = axes(ax, (2 + 1.1 * splits.shape[1], 2.6 + 0.15 * splits.columns.max()))
    colors, tops = category_colors(subtypes.labels), _cluster_tops(splits)
    ease = (1 - np.cos(np.linspace(0, np.pi, 16))) / 2
    bands, shades = [], []
    for x, (k, following) in enumerate(pairwise(splits.columns)):
        ends = {"start": splits[k].map(tops[k]), "end": splits[following].map(tops[following])}
        flows = pd.DataFrame(ends | {"subtype": subtypes.labels}).value_counts().sort_index()
        flows = (flows / len(splits)).rename("share").reset_index()
        left, right = (
            flows[end] + flows.groupby(end)["share"].cumsum() - flows["share"] for end in ends
        )
        across = x + _BAR_WIDTH / 2 + (1 - _BAR_WIDTH) * np.linspace(0, 1, len(ease))
        for start, end, share in zip(left, right, flows["share"], strict=True):
            upper = np.column_stack([across, start + (end - start) * ease])
            bands.append(np.vstack([upper, upper[::-1] + np.array([0, share])]))
        shades += [colors[subtype] for subtype in flows["subtype"]]
    ax.add_collection(PolyCollection(bands, facecolors=shades, alpha=0.6, linewidths=0))
    for x, (k, labels) in enumerate(splits.items()):
        sizes = labels.value_counts()[tops[k].index]
        shares, shade = sizes / len(labels), "0.15" if k == subtypes.n_clusters else "0.45"
        ax.bar(x, shares, _BAR_WIDTH, tops[k], color=shade)
        for middle, size in zip(
            (tops[k] + shares / 2)[shares > 0.035], sizes[shares > 0.035], strict=True
        ):
            text = str(size) if size < 1000 else f"{size / 1000:.2g}k"
            ax.text(
                x,
                middle,
                text,
                color="white",
                ha="center",
                va="center_baseline",
                fontsize="x-small",
            )
    ax.set_xticks(range(splits.shape[1]), splits.columns)
    ax.set(yticks=[], xlabel="Number of clusters", ylim=(1 + _FLOW_SPACE + 0.01, -0.01))
    ax.spines[:].set_visible(False)
    side_legend(
        ax,
        [Patch(color=own) for own in colors.values()],
        [literal(n, 20) for n in colors],
        "Subtype",
    )
    return ax


def _cluster_tops(splits: pd.DataFrame) -> dict[Any, pd.Series]:
    """Where each cluster's bar begins, ordered by where its samples stood in the column before."""
    tops, before = {}, pd.Series(0.0, splits.index)
    for k, labels in splits.items():
        order = before.groupby(labels).mean().sort_values(kind="stable").index
        shares = labels.value_counts(normalize=True)[order]
        tops[k] = shares.cumsum() - shares + np.linspace(0, _FLOW_SPACE, len(shares))
        before = labels.map(tops[k] + shares / 2)
    return tops


def layer_support(support: "LayerSupport", *, ax: Axes | None = None) -> Axes:
    """Draw each layer's support as bars: one for each subtype, grouped by layer.

    Parameters
    ----------
    support
        The result of `mw.layer_support`.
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
    >>> support = mw.layer_support(mw.Multiplex.from_features(cohort), cohort.labels)
    >>> ax = mw.plot.layer_support(support, ax=Figure().subplots())
    >>> [text.get_text() for text in ax.get_xticklabels()]
    ['layer1', 'layer2']
    """
    table = support.subtypes
    n_subtypes, n_layers = table.shape
    ax = axes(ax, (min(12, 3.5 + 0.15 * table.size), 3.2))
    colors, width = category_colors(table.index), 0.8 / n_subtypes
    places = np.arange(n_layers) + width * (np.arange(n_subtypes)[:, None] - (n_subtypes - 1) / 2)
    shades = np.repeat([colors[name] for name in table.index], n_layers)
    values = table.to_numpy()
    ax.bar(places.ravel(), np.nan_to_num(values).ravel(), 0.92 * width, color=shades)
    for place in places[np.isnan(values)]:
        ax.text(place, 0.02, "no samples", rotation=90, ha="center", fontsize="x-small")
    ax.axhline(0, color="black", linewidth=0.8)
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if n_layers > 4 else {}
    ax.set_xticks(range(n_layers), [literal(name, 14) for name in table.columns], **slant)
    ax.set(ylabel="Support (0 is chance)", ylim=(min(0, np.nan_to_num(values).min() * 1.1), 1))
    handles = [Patch(color=colors[name]) for name in table.index]
    side_legend(ax, handles, [literal(name, 20) for name in table.index], "Subtype")
    open_frame(ax)
    return ax
