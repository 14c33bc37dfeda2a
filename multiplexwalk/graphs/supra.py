"""The one builder of the supra-adjacency, behind what users see and what the walks use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import (
    block_diagonal,
    scale_columns,
    scale_rows,
    without_diagonal,
)
from multiplexwalk.numerics.walks.pooled import PooledSteps


@dataclass(frozen=True, eq=False)
class SupraBlocks:
    """A supra-adjacency of L layers over n nodes, before it is put together.

    `within[l]` holds the edges of layer l, and `across[l]` its links to any other layer.
    `leaving` and `entering` are L x n: they weigh a link by the copies that it leaves and enters.
    A walk is defined by replacing these with weights of its own.
    """

    within: Sequence[sparse.sparray]
    across: Sequence[sparse.sparray]
    leaving: np.ndarray | None = None
    entering: np.ndarray | None = None

    def block(self, source: int, target: int) -> sparse.sparray:
        if source == target:
            return self.within[source]
        links = self.across[source]
        if self.leaving is not None:
            links = scale_rows(links, self.leaving[source])
        if self.entering is None:
            return links
        return scale_columns(links, self.entering[target])

    def matrix(self) -> sparse.csr_array:
        """The Ln x Ln matrix."""
        layers = range(len(self.within))
        blocks = [[self.block(i, j).tocsr() for j in layers] for i in layers]
        supra = sparse.block_array(blocks, format="csr")
        supra.eliminate_zeros()
        return supra

    def pooled(self) -> PooledSteps:
        """The same matrix with the coupling as a rule. Layers stored by columns are the quickest.

        A link to another node's copies goes to that node's pool. The pool would also hand it to the
        layer that it left, so as much is taken off the edge there.
        """
        shape = len(self.within), self.within[0].shape[0]
        leaving, entering = (
            np.ones(shape) if own is None else own for own in (self.leaving, self.entering)
        )
        direct, arrivals = [edges.T.tocsr() for edges in self.within], []
        for layer, links in enumerate(self.across):
            aside = scale_rows(without_diagonal(links), leaving[layer]).T.tocsr()
            arrivals.append(aside)
            if aside.nnz:
                direct[layer] = direct[layer] - scale_rows(aside, entering[layer])
        matrix = block_diagonal(direct, below=sparse.hstack(arrivals, format="csr"))
        # A node's only copy has no other to go to.
        has_others = np.count_nonzero(entering, axis=0) > (entering > 0)
        mirrors = has_others * leaving * [links.diagonal() for links in self.across]
        pools = np.tile(np.arange(shape[1]), shape[0])
        return PooledSteps(matrix, pools, mirrors.ravel(), entering.astype(float).ravel())
