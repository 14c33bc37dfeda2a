"""How far layers agree: the edges that they share, against shuffling one layer's node names."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.omics_layers import default_neighbors
from multiplexwalk.numerics.sparse import relabel, with_data, without_diagonal

COLUMNS = ["layer", "other", "samples", "shared_edges", "expected", "fold", "z"]
# A layer this many times denser than a default one is compared by its strongest edges.
_DENSE_FACTOR = 3


def neighborhoods(layer: Layer, nodes: pd.Index) -> sparse.csr_array:
    """The layer's strongest edges over `nodes`, undirected and without loops."""
    n_neighbors = default_neighbors(len(layer))
    is_dense = layer.adjacency.nnz > len(layer) * min(_DENSE_FACTOR * n_neighbors, 0.8 * len(layer))
    links = without_diagonal((layer.prune(n_neighbors) if is_dense else layer).aligned(nodes))
    return links.maximum(links.T) if layer.directed else links


def pair_table(graphs: Mapping[str, sparse.csr_array], is_present: np.ndarray) -> pd.DataFrame:
    """A row for each pair of `neighborhoods`, compared on the nodes that both have."""
    patterns = [with_data(graph, np.ones(graph.nnz, dtype=bool)) for graph in graphs.values()]
    rows = []
    for (i, first), (j, second) in combinations(enumerate(graphs), 2):
        in_both = is_present[i] & is_present[j]
        positions, n = np.where(in_both, in_both.cumsum() - 1, -1), int(in_both.sum())
        a, b = (relabel(patterns[layer], positions, n) for layer in (i, j))
        shared = a.multiply(b).nnz // 2
        expected, deviation = _chance_overlap(np.diff(a.indptr), np.diff(b.indptr))
        fold, z = (
            (shared / expected, (shared - expected) / deviation) if deviation else (np.nan,) * 2
        )
        rows.append((first, second, n, shared, expected, fold, z))
    return pd.DataFrame(rows, columns=COLUMNS)


def _chance_overlap(degrees: np.ndarray, other_degrees: np.ndarray) -> tuple[float, float]:
    """The exact mean and deviation of the shared edges over all shuffles (Mantel 1967)."""
    n = len(degrees)
    if n < 4:
        return 0.0, 0.0
    # Ordered pairs of edge ends that are the same edge, meet at a node, or lie apart.
    counts = []
    for d in (degrees.astype(float), other_degrees.astype(float)):
        total, squares = d.sum(), d @ d
        counts.append(np.array([total, squares - total, total**2 - 4 * squares + 2 * total]))
    same, meeting, apart = counts[0] * counts[1] / np.cumprod([n * (n - 1.0), n - 2, n - 3])
    variance = 2 * same + 4 * meeting + apart - same**2
    return same / 2, np.sqrt(variance) / 2 if variance > 1e-9 * max(same, 1) else 0.0
