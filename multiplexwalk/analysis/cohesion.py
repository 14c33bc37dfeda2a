"""How tightly a node's neighbours hold together: core numbers and clustering coefficients."""

import numpy as np

from multiplexwalk.analysis.layers import Layers
from multiplexwalk.numerics.sparse import divide, with_data, without_diagonal


def core_numbers(layers: Layers) -> np.ndarray:
    """An edge counts once for each layer that has it, and a directed one at both of its ends."""
    from multiplexwalk.numerics.structure.cores import peeled

    ways = zip(layers.matrices, layers.directed, strict=True)
    first, *others = (own + own.T if directed else own for own, directed in ways)
    counts = without_diagonal(sum(others, first))
    return peeled(counts.indptr, counts.indices, counts.data, counts.sum(axis=1)).astype(int)


def clustering_coefficients(layers: Layers) -> np.ndarray:
    """The triangles at a node, with each side in any layer, as a share of those possible."""
    from multiplexwalk.numerics.structure.triangles import closed_walks

    largest = max(matrix.data.max(initial=1e-300) for matrix in layers.matrices)
    roots = [with_data(own, np.cbrt(own.data / largest)) for own in layers.matrices]
    sides = without_diagonal(sum(roots[1:], roots[0]))
    counts = without_diagonal(layers.anew(weighted=False).total())
    n_directions = 1 + any(layers.directed)
    if n_directions == 2:
        sides, counts = sides + sides.T, counts + counts.T
    # Two edges of a node can be closed in each layer that has both of their other ends.
    is_present = layers.is_present.T.astype(float)
    possible = ((counts @ is_present) ** 2 - counts.power(2) @ is_present).sum(axis=1)
    return divide(closed_walks(sides), n_directions * possible)
