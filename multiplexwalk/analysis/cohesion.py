"""How tightly a node's neighbours hold together: core numbers and clustering coefficients."""

import numpy as np

from multiplexwalk.analysis.layers import Layers
from multiplexwalk.convert.edge_attributes import edge_ends
from multiplexwalk.numerics.sparse import divide, with_data, without_diagonal


def core_numbers(layers: Layers) -> np.ndarray:
    """An edge counts once for each layer that has it, and a directed one at both of its ends."""
    import igraph

    ends = [
        edge_ends(without_diagonal(matrix), directed)[:2]
        for matrix, directed in zip(layers.matrices, layers.directed, strict=True)
    ]
    source, target = (np.concatenate(side).tolist() for side in zip(*ends, strict=True))
    graph = igraph.Graph(len(layers.nodes))
    graph.add_edges(zip(source, target, strict=True))
    return np.array(graph.coreness())


def clustering_coefficients(layers: Layers, unweighted: Layers) -> np.ndarray:
    """The triangles at a node, with each side in any layer, as a share of those possible."""
    from multiplexwalk.numerics.structure.triangles import closed_walks

    largest = max(matrix.data.max(initial=1e-300) for matrix in layers.matrices)
    roots = [with_data(own, np.cbrt(own.data / largest)) for own in layers.matrices]
    sides, counts = without_diagonal(sum(roots[1:], roots[0])), without_diagonal(unweighted.total())
    n_directions = 1 + any(layers.directed)
    if n_directions == 2:
        sides, counts = sides + sides.T, counts + counts.T
    # Two edges of a node can be closed in each layer that has both of their other ends.
    is_present = layers.is_present.T.astype(float)
    possible = ((counts @ is_present) ** 2 - counts.power(2) @ is_present).sum(axis=1)
    return divide(closed_walks(sides), n_directions * possible)
