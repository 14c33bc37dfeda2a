"""How far a node's neighbours are those of the seeds."""

import numpy as np
from scipy import sparse

from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.numerics.parallel import spans
from multiplexwalk.numerics.sparse import (
    divide,
    entry_rows,
    scale_columns,
    scale_rows,
    symmetrize,
    with_data,
    without_diagonal,
)

_BLOCK_ENTRIES = 2**22


class Neighborhoods:
    """Each node as a unit vector over its neighbours in every layer, itself included.

    A neighbour counts by the inverse root of its own strength, as sharing a hub says little.
    """

    def __init__(self, multiplex: Multiplex) -> None:
        closed, edge_counts = [], []
        for layer in multiplex.values():
            edges = without_diagonal(layer.aligned(multiplex.nodes))
            edges = symmetrize(edges) if layer.directed else edges
            edge_counts.append(edges.nnz)
            edges = with_data(edges, edges.data / (edges.data.mean() if edges.nnz else 1))
            own = divide(edges.sum(axis=1), np.diff(edges.indptr))
            closed.append(edges + sparse.diags_array(own, format="csr"))
        counts = np.array(edge_counts, dtype=float) if any(edge_counts) else np.ones(len(closed))
        self.edge_shares = counts / counts.sum()

        # Every block is symmetric, so stacking the blocks the other way transposes the whole.
        members = sparse.vstack(closed, format="csr")
        rarity = divide(1.0, members.sum(axis=1))
        inverse_norms = divide(1.0, np.sqrt(rarity @ with_data(members, members.data**2)))
        vectors = sparse.hstack(closed, format="csr")
        self._vectors = scale_columns(scale_rows(vectors, inverse_norms), rarity)
        self._members = scale_columns(members, inverse_norms)

    def overlap(self, shares: sparse.csr_array) -> np.ndarray:
        """Seed sets by nodes: the root of the cosine with a seed, averaged over the seeds."""
        seeds, columns = np.unique(shares.indices, return_inverse=True)
        weights = np.zeros((shares.shape[0], len(seeds)))
        weights[entry_rows(shares), columns] = shares.data
        overlap = np.zeros(shares.shape)
        for span in spans(len(seeds), _BLOCK_ENTRIES // shares.shape[1]):
            cosines = self._vectors[seeds[span]] @ self._members
            np.sqrt(cosines.data, out=cosines.data)
            overlap += weights[:, span] @ cosines
        return overlap
