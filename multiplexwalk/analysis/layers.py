"""A Layer or a Multiplex as the matrices that every analysis starts from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import require_type
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.coupling import IdentityCoupling
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex, aligned_layers, supra_blocks
from multiplexwalk.graphs.network import multiplexes
from multiplexwalk.names import name_rank
from multiplexwalk.numerics.fingerprints import fingerprints
from multiplexwalk.numerics.sparse import relabel, with_data
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.runtime.remarks import warn

# Layers whose mean weights differ by more than this factor are taken to have unlike units.
_UNLIKE_SCALES = 10


@dataclass(frozen=True, eq=False)
class Layers:
    """A multiplex's layers over all its nodes, with the weights that an analysis is to use."""

    multiplex: Multiplex
    matrices: list[sparse.csr_array]
    as_given: list[sparse.csr_array]

    @classmethod
    def of(
        cls, graph: Layer | Multiplex, *, weighted: bool = True, rescale: bool | None = False
    ) -> "Layers":
        """`rescale` makes each layer's mean weight 1, and with None only if the units differ."""
        multiplex = as_multiplex(graph)
        matrices = aligned_layers(multiplex)
        return cls(multiplex, matrices, matrices).anew(weighted=weighted, rescale=rescale)

    def anew(self, *, weighted: bool, rescale: bool | None = False) -> "Layers":
        """The same layers with other options, which spares aligning them again."""
        matrices = self.as_given
        if not weighted:
            return replace(self, matrices=list(map(pattern, matrices)))
        if rescale is None:
            rescale = _have_unlike_scales(dict(zip(self.multiplex, matrices, strict=True)))
        return replace(self, matrices=list(map(_rescaled, matrices)) if rescale else matrices)

    @property
    def nodes(self) -> pd.Index:
        return self.multiplex.nodes

    @property
    def directed(self) -> list[bool]:
        return [layer.directed for layer in self.multiplex.values()]

    @property
    def is_symmetric(self) -> bool:
        """Whether the supra-adjacency is."""
        is_plain = len(self.matrices) == 1 or self.multiplex.coupling == IdentityCoupling()
        return is_plain and not any(self.directed)

    @cached_property
    def is_present(self) -> np.ndarray:
        """Layers by nodes."""
        return self.multiplex.presence.to_numpy().T

    @cached_property
    def copies(self) -> tuple[np.ndarray, ...]:
        """The layer and the node of each copy that exists, layer by layer."""
        return np.nonzero(self.is_present)

    @property
    def copy_index(self) -> pd.MultiIndex:
        levels = [pd.Index(list(self.multiplex), tupleize_cols=False), self.nodes]
        return pd.MultiIndex(levels, self.copies, names=["layer", "node"])

    def total(self) -> sparse.csr_array:
        return sum(self.matrices[1:], self.matrices[0])

    def supra(self, coupling: float) -> sparse.csr_array:
        """The supra-adjacency of the `copies`, in which each link between layers is `coupling`."""
        blocks = supra_blocks(self.multiplex, self.as_given)
        across = [coupling * pattern(own) for own in blocks.across]
        supra = replace(blocks, within=self.matrices, across=across).matrix()
        exists = self.is_present.ravel()
        return relabel(supra, np.where(exists, exists.cumsum() - 1, -1), int(exists.sum()))

    def steps(self, coupling: float) -> PooledSteps:
        """The steps between the `copies`, with the links between layers times `coupling`."""
        # An undirected layer's transpose is the same matrix, stored by columns.
        ways = zip(self.matrices, self.directed, strict=True)
        within = [own if directed else own.T for own, directed in ways]
        if len(within) == 1:
            return PooledSteps.plain(within[0].T.tocsr())
        blocks = supra_blocks(self.multiplex, self.as_given)
        across = [coupling * own for own in blocks.across]
        steps = replace(blocks, within=within, across=across).pooled()
        return steps.without(~self.is_present.ravel())

    def by_node(self, of_copies: np.ndarray) -> np.ndarray:
        return np.bincount(self.copies[1], of_copies, len(self.nodes))

    def layer_ranks(self) -> np.ndarray:
        """Each layer's place in an order by size, and by name among equals."""
        by_name = name_rank(pd.Index(list(self.multiplex), tupleize_cols=False))
        return np.lexsort((by_name, [matrix.nnz for matrix in self.matrices])).argsort()

    def content_order(self) -> np.ndarray:
        """An order of the nodes that follows from their edges, and from names only among twins."""
        colors = sum(map(fingerprints, self.matrices))
        mixed = fingerprints(self.total(), np.asarray(colors))
        return np.lexsort((name_rank(self.nodes), mixed))


def as_multiplex(graph: Layer | Multiplex) -> Multiplex:
    advice = "Of a Heterogeneous network, give one kind, such as network['gene']."
    require_type(graph, Layer | Multiplex, "a Layer or a Multiplex", advice)
    (multiplex,) = multiplexes(graph).values()
    if not len(multiplex.nodes):
        raise InputError("the graph has no nodes.")
    return multiplex


def pattern(matrix: sparse.csr_array) -> sparse.csr_array:
    return with_data(matrix, np.ones(matrix.nnz))


def _rescaled(matrix: sparse.csr_array) -> sparse.csr_array:
    if not matrix.nnz:
        return matrix
    shares = matrix.data / matrix.data.max()
    return with_data(matrix, shares / shares.mean())


def _have_unlike_scales(matrices: dict[str, sparse.csr_array]) -> bool:
    means = pd.Series([(own.data / own.nnz).sum() for own in matrices.values()], list(matrices))
    means = means[means > 0]
    if not means.max() / _UNLIKE_SCALES > means.min():
        return False
    warn(
        f"layer {means.idxmax()!r} has weights of about {means.max():.3g} and layer "
        f"{means.idxmin()!r} of {means.min():.3g}, so each layer's were divided by their mean. "
        "Pass rescale=True to ask for that, or False to use them as they are."
    )
    return True
