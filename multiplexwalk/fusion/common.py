"""What all fusion methods share: their inputs, their weights and their result."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from multiplexwalk.checks import counted, preview
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.coupling import Coupling
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex, require_shared_nodes
from multiplexwalk.graphs.network import node_noun
from multiplexwalk.names import name_order, shares_by_name
from multiplexwalk.numerics.dense import add_transpose
from multiplexwalk.numerics.sparse import entry_rows, from_dense, relabel
from multiplexwalk.runtime.memory import require_memory

Layers = Mapping[str, Layer]

# The papers' layers: every pair, by SNFtool's kernel on squared or on plain distances.
SQUARED_KERNEL: dict[str, Any] = {"n_neighbors": None, "metric": "sqeuclidean", "kernel": "snftool"}
PLAIN_KERNEL: dict[str, Any] = SQUARED_KERNEL | {"metric": "euclidean"}


def as_multiplex(layers: Layers, coupling: Coupling | None = None) -> Multiplex:
    """The layers as a Multiplex whose layers share samples, with `coupling` if one is given."""
    if not isinstance(layers, Multiplex):
        multiplex = Multiplex(layers, coupling)
    else:
        multiplex = Multiplex(layers, coupling or layers.coupling, attributes=layers.attributes)
    require_shared_nodes(multiplex)
    return multiplex


def require_complete(multiplex: Multiplex, method: str) -> None:
    for name, layer in multiplex.items():
        absent = multiplex.nodes[~multiplex.nodes.isin(layer.nodes)]
        if len(absent):
            noun = node_noun(multiplex)
            remedy = (
                "Keep only complete samples with complete_cases=True (--complete-cases)"
                if noun == "sample"
                else "Keep the shared nodes with subgraph"
            )
            raise InputError(
                f"{method} needs every {noun} in every layer, but layer {name!r} lacks "
                f"{counted(len(absent), noun)} ({preview(absent, 3)}). {remedy}, or use the "
                "default method."
            )


def require_dense(multiplex: Multiplex, n_arrays: int, job: str) -> None:
    """Refuse a job whose `n_arrays` n x n arrays would not fit."""
    n = len(multiplex.nodes)
    require_memory(
        8 * n_arrays * n**2,
        f"{job} on {counted(n, node_noun(multiplex))}",
        "mw.fuse (--method walk) gives a sparse network at any size, with route='sparse'.",
    )


def weight_vector(multiplex: Multiplex, layer_weights: Mapping[str, float] | None) -> np.ndarray:
    """The layers' weights in their order, summing to one. A layer that is not named weighs 1."""
    return shares_by_name("layer_weights", layer_weights, list(multiplex), "layers", default=1)


def in_name_order(multiplex: Multiplex) -> tuple[list[sparse.csr_array], np.ndarray]:
    """The adjacencies over the sorted nodes, so that ties go by name, and that order."""
    order = name_order(multiplex.nodes)
    return [layer.aligned(multiplex.nodes[order]) for layer in multiplex.values()], order


def fused_layer(
    method: str,
    matrix: np.ndarray | sparse.csr_array,
    multiplex: Multiplex,
    info: dict[str, Any],
    *,
    order: np.ndarray | None = None,
    node_weights: np.ndarray | None = None,
) -> Layer:
    """Average `matrix`, which is used up, with its transpose. Its rows are the nodes in `order`."""
    if isinstance(matrix, np.ndarray):
        # Rounding can leave a pair that no walk joins just below zero.
        adjacency = from_dense(add_transpose(np.maximum(matrix, 0, out=matrix), 0.5))
    else:
        adjacency = matrix + matrix.T
        adjacency.data /= 2
    if node_weights is not None:
        adjacency.data *= node_weights[entry_rows(adjacency)] * node_weights[adjacency.indices]
    if order is not None:
        adjacency = relabel(adjacency, order, len(order))
    info = {"method": method, "layers": list(multiplex)} | info
    if node_noun(multiplex) != "sample":
        info["of_samples"] = False
    return Layer(adjacency, multiplex.nodes, attributes=multiplex.attributes, info=info)
