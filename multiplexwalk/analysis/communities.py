"""Groups of nodes that are linked more than their degrees explain, across all layers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.analysis.layers import Layers
from multiplexwalk.analysis.pooling import pooled_partition
from multiplexwalk.checks import counted, preview, require_amount, require_count
from multiplexwalk.convert.adjacency import canonical
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.names import shares_by_name
from multiplexwalk.numerics.partitions import number_by_size
from multiplexwalk.numerics.sparse import diagonal, divide, relabel
from multiplexwalk.numerics.structure.modularity import Modularity, best_partition, null_factors
from multiplexwalk.runtime.memory import require_memory

# By default, a copy is tied to its others by this share of the mean weight of a copy's edges.
_COUPLING_SHARE = 0.3
# The peak memory for each entry of the supra-adjacency.
_LINK_BYTES = 80


@dataclass(frozen=True, repr=False, eq=False)
class Communities(Displayed):
    """The communities that `communities` found.

    Attributes
    ----------
    labels
        Each node's community, numbered from 1, the largest first.
    copies
        The community of each (layer, node). A copy differs from its node where its layer sets it
        with others. A community that only some layers have gets a further number.
    modularity
        The multilayer modularity of `copies`. For one layer, that is the usual modularity.
    layer_modularity
        The modularity of `labels` in each layer alone. Near 0, the layer does not show them.
    coupling
        The weight that tied two copies of a node, in units of an average edge.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.communities(mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "A"), ("X", "Y")]))
    <Communities: 2 of 3, 2 nodes, modularity 0.375>
    """

    labels: pd.Series
    copies: pd.Series
    modularity: float
    layer_modularity: pd.Series
    coupling: float

    @property
    def sizes(self) -> pd.Series:
        """The number of nodes in each community."""
        return self.labels.value_counts().sort_index().rename("nodes")

    @property
    def flexibility(self) -> pd.Series:
        """By node, the share of the pairs of its copies that lie in different communities."""
        nodes = self.copies.index.codes[1].astype(np.intp)
        together = sparse.csr_array((np.ones(len(nodes)), (nodes, self.copies.to_numpy())))
        n_copies = together.sum(axis=1)
        apart = divide(n_copies**2 - together.power(2).sum(axis=1), n_copies * (n_copies - 1))
        return pd.Series(apart, self.labels.index, name="flexibility")

    def _headline(self) -> str:
        groups = f"{len(self.sizes):,} of {preview(self.sizes, 8)} nodes"
        return f"{groups}, modularity {self.modularity:.3f}"

    def _overview(self) -> pd.DataFrame:
        return self.sizes.to_frame()


def communities(
    graph: Layer | Multiplex,
    *,
    resolution: float = 1.0,
    coupling: float | None = None,
    layer_weights: Mapping[str, float] | None = None,
    weighted: bool = True,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Communities:
    """Find groups of nodes that have more edges among them than their degrees explain.

    The Leiden algorithm maximises multilayer modularity, in which each layer has a null model of
    its own. It first keeps the copies of a node together, which pools the evidence of all layers,
    and then lets them part. Each layer's weights are divided by their mean.

    Any graph gives communities. To see whether they are more than chance, compare the modularity
    with that of `rewire(graph)`.

    Parameters
    ----------
    graph
        A `Layer` or a `Multiplex`, with or without direction.
    resolution
        Above 1 for more and smaller communities, and below 1 for fewer.
    coupling
        What it costs to part two copies of a node, in units of an average edge. With 0 each layer
        has communities of its own. By default, a copy's ties to all its others weigh 30% of an
        average copy's edges. It changes `copies`, and not `labels`.
    layer_weights
        A factor on the edges of each layer, by name. A layer that is not named has 1.
    weighted
        Whether the edges' weights count.
    seed
        For the order in which nodes are moved. Communities that change with it are weak.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Communities
        The `labels` by node, the `copies` by (layer, node), and the `modularity`. Both Series can
        be given to `with_attributes`. A node without edges is a community by itself.

    References
    ----------
    Mucha et al. (2010) for the modularity; Traag et al. (2019) for the algorithm.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi = mw.Layer.from_edges([("A", "B"), ("X", "Y")])
    >>> pathway = mw.Layer.from_edges([("B", "C"), ("Y", "Z"), ("Z", "W")])
    >>> mw.communities(mw.Multiplex({"ppi": ppi, "pathway": pathway})).labels.to_dict()
    {'A': 2, 'B': 2, 'X': 1, 'Y': 1, 'C': 2, 'W': 1, 'Z': 1}
    """
    require_amount("resolution", resolution)
    require_amount("coupling", 0 if coupling is None else coupling)
    require_count("seed", seed, minimum=0)
    layers = _weighed(Layers.of(graph, weighted=weighted, rescale=True), layer_weights)
    total = sum(matrix.sum() for matrix in layers.matrices)
    if not total:
        raise InputError("the graph has no edges, and so no communities.")
    (_, node), n_layers = layers.copies, len(layers.matrices)
    n_links = len(node) * n_layers + sum(matrix.nnz for matrix in layers.matrices)
    job = f"finding communities in {counted(n_layers, 'layer')} of {len(layers.nodes):,} nodes"
    require_memory(_LINK_BYTES * n_links, job, "Select fewer layers.")
    # In an order that follows from the edges, no name can sway the search.
    places = layers.content_order().argsort()
    ordered = [relabel(matrix, places, len(places)) for matrix in layers.matrices]
    labels = pooled_partition(ordered, layers.directed, resolution, seed, n_jobs)
    labels = number_by_size(labels)[places]
    alone = [
        Modularity.of_layers([matrix], [directed], resolution).of(labels) if matrix.nnz else np.nan
        for matrix, directed in zip(layers.matrices, layers.directed, strict=True)
    ]
    if coupling is None:
        coupling = _COUPLING_SHARE * total / len(node) / max(n_layers - 1, 1)
    copies, modularity = labels, alone[0]
    if n_layers > 1:
        order = np.lexsort((layers.layer_ranks()[layers.copies[0]], places[node]))
        of_copies = _multilayer_modularity(layers, coupling, resolution, order)
        found = best_partition(of_copies, seed, labels[node[order]], n_jobs)
        copies = _numbered_like(number_by_size(found)[order.argsort()], labels[node])
        modularity = of_copies.of(found)
    return Communities(
        labels=pd.Series(labels + 1, layers.nodes, name="community"),
        copies=pd.Series(copies + 1, layers.copy_index, name="layer_community"),
        modularity=modularity,
        layer_modularity=pd.Series(alone, layers.copy_index.levels[0], name="modularity"),
        coupling=float(coupling),
    )


def _weighed(layers: Layers, layer_weights: Mapping[str, float] | None) -> Layers:
    """With the layers' factors, the largest being 1. A loop counts twice, as in a degree."""
    names = list(layers.multiplex)
    factors = shares_by_name("layer_weights", layer_weights, names, "layers", default=1)
    matrices = []
    for matrix, directed, factor in zip(
        layers.matrices, layers.directed, factors / factors.max(), strict=True
    ):
        if not directed and matrix.diagonal().any():
            matrix = matrix + diagonal(matrix.diagonal())
        matrices.append(matrix if factor == 1 else canonical(factor * matrix))
    return replace(layers, matrices=matrices)


def _multilayer_modularity(
    layers: Layers, coupling: float, resolution: float, order: np.ndarray
) -> Modularity:
    """Mucha's, of the copies in `order`. A copy has a part only in its own layer's null model."""
    supra = relabel(layers.supra(coupling), order.argsort(), len(order))
    supra = supra if layers.is_symmetric else sparse.csr_array((supra + supra.T) / 2)
    factors, partners, owners = null_factors(layers.matrices, layers.directed, resolution)
    layer, node = (own[order] for own in layers.copies)
    return Modularity(supra, factors[node] * (layer[:, None] == owners), partners)


def _numbered_like(copies: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each community of copies the free label that it shares most with, or else a new one."""
    n_labels = int(labels.max()) + 1
    pairs, counts = np.unique(copies * n_labels + labels, return_counts=True)
    numbers, taken = np.full(copies.max() + 1, -1), set()
    for pair in pairs[np.argsort(-counts, kind="stable")].tolist():
        own, label = divmod(pair, n_labels)
        if numbers[own] < 0 and label not in taken:
            numbers[own] = label
            taken.add(label)
    is_new = numbers < 0
    numbers[is_new] = n_labels + np.arange(is_new.sum())
    return numbers[copies]
