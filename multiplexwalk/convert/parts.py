"""A graph taken apart into plain data. Conversions work on these, and know no graph class."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.names import union

KindPair = tuple[str, str]

# The layer name of a lone Layer.
LONE = "edge"


@dataclass(frozen=True, eq=False)
class LayerParts:
    """The arguments of `Layer`."""

    adjacency: sparse.csr_array
    nodes: pd.Index
    directed: bool = False
    attributes: pd.DataFrame | None = None
    info: Mapping[str, Any] = field(default_factory=dict)
    record: pd.DataFrame | None = None
    edge_attributes: pd.DataFrame | None = None

    @property
    def n_edges(self) -> int:
        """An undirected edge counts once, as does a self-loop."""
        if self.directed:
            return self.adjacency.nnz
        return (self.adjacency.nnz + int(np.count_nonzero(self.adjacency.diagonal()))) // 2


@dataclass(frozen=True, eq=False)
class MultiplexParts:
    """`coupling` is the name of its class, with its options."""

    layers: Mapping[str, LayerParts]
    attributes: pd.DataFrame | None = None
    coupling: tuple[str, Mapping[str, Any]] = ("IdentityCoupling", {})
    # Gives each pair of layers with its links forth and back, over `nodes`. Few exports need them.
    coupling_blocks: Callable[[], Iterable[tuple[str, str, sparse.csr_array, sparse.csr_array]]] = (
        tuple
    )

    @cached_property
    def nodes(self) -> pd.Index:
        return union(layer.nodes for layer in self.layers.values())


@dataclass(frozen=True, eq=False)
class Link:
    """The links between two kinds: `matrix[i, j]` joins node i of one to node j of the other.

    `attributes` has a row for each stored entry.
    """

    matrix: sparse.csr_array
    directed: bool = False
    attributes: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class GraphParts:
    """A "Layer", a "Multiplex" or a "Heterogeneous" network. A lone kind is called None."""

    graph_class: str
    kinds: Mapping[Any, MultiplexParts]
    links: Mapping[KindPair, Link] = field(default_factory=dict)

    @classmethod
    def of_layer(cls, layer: LayerParts) -> "GraphParts":
        return cls("Layer", {None: MultiplexParts({LONE: layer})})

    @property
    def layers(self) -> list[LayerParts]:
        return [layer for kind in self.kinds.values() for layer in kind.layers.values()]

    @property
    def n_edges(self) -> int:
        return sum(layer.n_edges for layer in self.layers)


def presence_in(nodes: pd.Index, layers: Collection[pd.Index]) -> np.ndarray:
    """Layers by `nodes`, which are the union of theirs: whether the layer has the node."""
    is_present = np.zeros((len(layers), len(nodes)), dtype=bool)
    for row, own in zip(is_present, layers, strict=True):
        row[slice(None) if len(own) == len(row) else nodes.get_indexer(own)] = True
    return is_present
