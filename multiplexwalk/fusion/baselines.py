"""The simple ways to join omics that fusion is measured against."""

import numpy as np
from scipy import sparse

from multiplexwalk.checks import require_count
from multiplexwalk.fusion.common import (
    Layers,
    as_multiplex,
    fused_layer,
    in_name_order,
    require_complete,
    require_dense,
)
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics.sparse import without_diagonal
from multiplexwalk.numerics.spectra.clustering import MAX_CLUSTERS, SpectralClusters
from multiplexwalk.omics.cohort import Tables, named_tables, side_by_side
from multiplexwalk.omics.preprocessing import preprocess_each
from multiplexwalk.runtime.threads import limit_threads


def concatenation(
    tables: Tables, *, n_neighbors: int | None = None, n_jobs: int | None = None
) -> Layer:
    """Scale each table, join them side by side, and build one layer of the result.

    This is a baseline, in which a table with more features counts for more.

    Parameters
    ----------
    tables
        A `Cohort`, or tables by name with samples in rows. Every sample must be in every table.
    n_neighbors
        Link each sample only to this many of its nearest. None keeps every pair.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer
        The network of the joined table.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> mw.cluster(mw.fusion.concatenation(cohort)).sizes.tolist()
    [20, 20, 20]
    """
    scaled = preprocess_each(named_tables(tables))
    multiplex = as_multiplex(
        {
            name: Layer(sparse.csr_array((len(own),) * 2), own.samples, info={"of_samples": True})
            for name, own in scaled.items()
        }
    )
    require_complete(multiplex, "concatenation")
    layer = Layer.from_features(
        side_by_side(scaled), n_neighbors=n_neighbors, kernel="snftool", n_jobs=n_jobs
    )
    return fused_layer("concatenation", layer.adjacency, multiplex, layer.info)


def coca(layers: Layers, *, n_clusters: int | None = None, n_jobs: int | None = None) -> Layer:
    """Link two samples by the share of layers that cluster them together (cluster of clusters).

    Parameters
    ----------
    layers
        A `Multiplex`, or a mapping of names to layers, with every sample in every layer.
    n_clusters
        The number of clusters that each layer is cut into. None takes as many as that layer's
        eigengap suggests.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer
        A network with weights from 0 to 1. `info["n_clusters"]` has each layer's number.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> mw.fusion.coca(mw.Multiplex.from_features(cohort)).info["n_clusters"]
    {'layer1': 3, 'layer2': 3}
    """
    if n_clusters is not None:
        require_count("n_clusters", n_clusters)
    multiplex = as_multiplex(layers)
    require_complete(multiplex, "coca")
    require_dense(multiplex, 3, "coca")
    adjacencies, order = in_name_order(multiplex)
    together, counts = np.zeros((len(order),) * 2), {}
    for name, adjacency in zip(multiplex, adjacencies, strict=True):
        undirected = adjacency + adjacency.T if multiplex[name].directed else adjacency
        with limit_threads(n_jobs, n_rows=len(multiplex.nodes)):
            clusters = SpectralClusters(
                without_diagonal(undirected), max(MAX_CLUSTERS, n_clusters or 0), n_jobs
            )
            counts[name] = int(min(n_clusters or clusters.best_count(), len(order)))
            labels = clusters.labels(counts[name])
        together += labels[:, None] == labels
    return fused_layer(
        "coca", together / len(counts), multiplex, {"n_clusters": counts}, order=order
    )
