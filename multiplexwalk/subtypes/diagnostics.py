"""Which layers stand behind each subtype, sample and fused edge, and what each layer changes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.fusion.recommended import fuse
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import require_layer, require_multiplex
from multiplexwalk.names import Names, as_list, is_among, locate, name_rank, require_known
from multiplexwalk.numerics import partitions
from multiplexwalk.numerics.sparse import divide, entry_rows, normalize_rows, without_diagonal
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.omics.labels import Labels
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import held_warnings, warn
from multiplexwalk.runtime.threads import spans
from multiplexwalk.subtypes.clustering import cluster
from multiplexwalk.subtypes.grouping import Grouping, grouping_of
from multiplexwalk.subtypes.refitting import found_codes, without_layers

# Larger cohorts are fused one at a time, each on all the threads, so as to hold only one in memory.
_MAX_CONCURRENT_SAMPLES = 2000


@dataclass(frozen=True, repr=False, eq=False)
class LayerSupport(Displayed):
    """How far each layer bears out the subtypes, from `layer_support`.

    Support is 1 where it is full, 0 at chance, negative where the layer contradicts the subtype,
    and NaN where the sample is absent from the layer.

    Attributes
    ----------
    subtypes
        Subtypes by layers: the mean over the subtype's samples.
    samples
        Samples by layers.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> rna = mw.Layer.from_edges([("a", "b"), ("b", "c"), ("c", "d")])
    >>> support = mw.layer_support(mw.Multiplex({"rna": rna}), [1, 1, 2, 2])
    >>> support.samples["rna"].round(2).to_dict()
    {'a': 1.0, 'b': 0.25, 'c': 0.25, 'd': 1.0}
    """

    subtypes: pd.DataFrame
    samples: pd.DataFrame

    def _headline(self) -> str:
        means = self.subtypes.mean().sort_values(ascending=False, kind="stable").iloc[:10]
        return "mean support " + ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())

    def _overview(self) -> pd.DataFrame:
        return self.subtypes


def layer_support(multiplex: Multiplex, labels: Labels, *, n_neighbors: int = 10) -> LayerSupport:
    """Measure how far each layer, alone, keeps each sample among its own subtype.

    Of the weight of a sample's strongest edges in a layer, a share s stays in its subtype, where
    chance would give c. Its support is (s - c) / (1 - c), and a subtype's support is the mean over
    its samples.

    Parameters
    ----------
    multiplex
        The layers that were fused.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of the nodes.
    n_neighbors
        How many of each sample's strongest edges count.

    Returns
    -------
    LayerSupport
        Each layer's support for the `subtypes` and for the `samples`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> rna = mw.Layer.from_edges([("a", "b"), ("c", "d")])
    >>> cnv = mw.Layer.from_edges([("a", "c"), ("b", "d")])
    >>> support = mw.layer_support(mw.Multiplex({"rna": rna, "cnv": cnv}), [1, 1, 2, 2])
    >>> support.subtypes.loc[1].round(2).to_dict()
    {'rna': 1.0, 'cnv': -0.5}
    """
    require_multiplex(multiplex)
    require_count("n_neighbors", n_neighbors)
    grouping = grouping_of(labels, multiplex.nodes)
    tie_rank = name_rank(grouping.samples)
    columns = {}
    for name, layer in multiplex.items():
        edges = strongest(without_diagonal(layer.aligned(grouping.samples)), n_neighbors, tie_rank)
        columns[name] = _support(edges, grouping, is_among(grouping.samples, layer.nodes))
    samples = pd.DataFrame(columns, grouping.samples).rename_axis(columns="layer")
    return LayerSupport(samples.groupby(grouping.codes).mean().set_axis(grouping.names), samples)


def edge_support(
    multiplex: Multiplex, fused: Layer, *, n_neighbors: int | None = 10
) -> pd.DataFrame:
    """Tell each layer's part in the edges of a fused network.

    Parameters
    ----------
    multiplex
        The layers that were fused.
    fused
        The fused network.
    n_neighbors
        List this many of each sample's strongest edges. None lists all.

    Returns
    -------
    pandas.DataFrame
        A row for each edge, strongest first, with its `source`, `target` and `weight`. `n_layers`
        have the edge; where none has, the walk found it through other samples. `support_<layer>` is
        the layer's share of the chance of stepping straight along the edge, and NaN if it lacks an
        end.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> rna = mw.Layer.from_edges([("a", "b"), ("b", "c")])
    >>> cnv = mw.Layer.from_edges([("a", "b")], nodes=["a", "b", "c"])
    >>> multiplex = mw.Multiplex({"rna": rna, "cnv": cnv})
    >>> mw.edge_support(multiplex, mw.fusion.rwrf(multiplex)).drop(columns="weight").round(2)
      source target  n_layers  support_rna  support_cnv
    0      b      c         1         1.00         0.00
    1      a      b         2         0.43         0.57
    2      a      c         0         0.00         0.00
    """
    require_multiplex(multiplex)
    require_layer(fused)
    edges = (fused if n_neighbors is None else fused.prune(n_neighbors)).edge_table().iloc[:, :3]
    locate(fused.nodes, multiplex.nodes)
    ends = [multiplex.nodes.get_indexer(edges[end]) for end in ("source", "target")]
    rank = name_rank(multiplex.nodes)
    first, second = np.sort(rank[ends], axis=0)
    order = np.lexsort((second, first, -edges["weight"]))
    order = order[(first != second)[order]]
    sources, targets = (end[order] for end in ends)
    chances = np.zeros((len(multiplex), len(order)))
    for row, name in zip(chances, multiplex, strict=True):
        steps = normalize_rows(without_diagonal(multiplex.block(name, name)))
        row[:] = (steps + steps.T)[sources, targets] if len(order) else 0
    is_present = multiplex.presence.to_numpy().T
    has_ends = is_present[:, sources] & is_present[:, targets]
    shares = np.where(has_ends, divide(chances, chances.sum(axis=0)), np.nan)
    columns = {f"support_{name}": row for name, row in zip(multiplex, shares, strict=True)}
    n_layers = np.count_nonzero(chances, axis=0)
    return edges.iloc[order].reset_index(drop=True).assign(n_layers=n_layers, **columns)


def leave_one_layer_out(
    multiplex: Multiplex,
    labels: Labels,
    *,
    layers: Names | None = None,
    fusion: Callable[..., Layer] = fuse,
    n_jobs: int | None = None,
    **options: object,
) -> pd.DataFrame:
    """Fuse and cluster again without each layer in turn, and compare with the subtypes.

    Parameters
    ----------
    multiplex
        The layers that were fused.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of the nodes.
    layers
        The names of the layers to leave out. None takes each one.
    fusion
        The function that fused the layers for `labels`, such as `fusion.snf`.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.
    **options
        Passed to `fusion`. They should be those behind `labels`.

    Returns
    -------
    pandas.DataFrame
        A row for each layer left out. A low `ari` or `nmi` marks a layer that the subtypes rest on.
        `moved` samples end up outside their subtype's cluster, `lost` ones have no other layer, and
        `most_changed` is the subtype that is found again least well.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> multiplex = mw.Multiplex.from_features(cohort)
    >>> mw.leave_one_layer_out(multiplex, cohort.labels)["moved"].to_dict()
    {'layer1': 0, 'layer2': 0}
    """
    require_multiplex(multiplex)
    grouping = grouping_of(labels, multiplex.nodes)
    names = list(multiplex) if layers is None else as_list(layers)
    require_known("layers", names, multiplex, "layers")
    shared = multiplex, grouping, fusion, options
    # A lone task has all the threads.
    size = len(multiplex) if len(multiplex.nodes) <= _MAX_CONCURRENT_SAMPLES else 1
    batches = (
        run_tasks(_without_layer, shared, names[own], n_jobs=n_jobs)
        for own in spans(len(names), size)
    )
    outcomes = list(with_progress(chain.from_iterable(batches), "Leaving out layers", len(names)))
    rows = []
    for name, outcome in zip(names, outcomes, strict=True):
        if isinstance(outcome, InputError):
            warn(f"without layer {name!r} there are no subtypes to compare: {outcome}")
        rows.append(_changes(grouping, outcome) if isinstance(outcome, np.ndarray) else {})
    columns = ["ari", "nmi", "moved", "lost", "most_changed"]
    table = pd.DataFrame(rows, pd.Index(names, name="layer"), columns)
    return table.assign(most_changed=pd.Categorical(table["most_changed"], grouping.names.tolist()))


def _support(edges: sparse.csr_array, grouping: Grouping, is_present: np.ndarray) -> np.ndarray:
    codes, rows = grouping.codes, entry_rows(edges)
    totals = np.bincount(rows, edges.data, len(codes))
    kept = np.bincount(rows, edges.data * (codes[rows] == codes[edges.indices]), len(codes))
    sizes = np.bincount(codes[is_present], minlength=len(grouping.names))
    chance = (sizes[codes] - 1) / max(sizes.sum() - 1, 1)
    support = divide(divide(kept, totals) - chance, 1 - chance)
    return np.where(is_present & (totals > 0) & (chance < 1), support, np.nan)


def _without_layer(shared: tuple[Any, ...], name: str) -> np.ndarray | InputError | None:
    """Each labelled sample's new cluster, the reason why there is none, or None if no layer."""
    multiplex, grouping, fusion, options = shared
    if len(multiplex) == 1:
        return None
    rest = multiplex.drop(name)
    n_subtypes = len(np.unique(grouping.rows_in(rest.nodes)[1]))
    try:
        with held_warnings():
            found = cluster(fusion(rest, **without_layers(options, [name])), n_subtypes)
    except InputError as error:
        return error
    return found_codes(grouping.samples, found.labels)


def _changes(grouping: Grouping, clusters: np.ndarray) -> dict[str, Any]:
    from scipy.optimize import linear_sum_assignment

    table = partitions.cross_table(grouping.codes, clusters)
    moved = table.sum() - table[linear_sum_assignment(table, maximize=True)].sum()
    overlaps = np.nan_to_num(partitions.best_overlaps(table))
    return {
        "ari": partitions.adjusted_rand_index(grouping.codes, clusters),
        "nmi": float(partitions.normalized_mutual_information(table)),
        "moved": moved,
        "lost": len(grouping.samples) - table.sum(),
        "most_changed": grouping.names[overlaps.argmin()] if overlaps.min() < 1 else None,
    }
