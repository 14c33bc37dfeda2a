import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from multiplexwalk.numerics.spectra.eigen import leading_eigenpairs

N_PAIRS = 16


def groups():
    return nx.planted_partition_graph(4, 100, 0.2, 0.01, seed=0)


GRAPHS = {
    "groups": groups,
    "no groups": lambda: nx.random_regular_graph(10, 400, seed=0),
    "a ring": lambda: nx.cycle_graph(400),
    "a grid": lambda: nx.grid_2d_graph(20, 21),
    "a star": lambda: nx.star_graph(400),
    "complete": lambda: nx.complete_graph(200),
    "cliques": lambda: nx.caveman_graph(4, 60),
    "two sides": lambda: nx.bipartite.random_graph(150, 250, 0.1, seed=0),
    # One eigenvalue of -1, far below all the others.
    "groups and a lone pair": lambda: nx.disjoint_union(groups(), nx.path_graph(2)),
    # Eigenvalues with more copies than the solver has vectors.
    "many triangles": lambda: nx.caveman_graph(70, 3),
    "groups and many pairs": lambda: nx.disjoint_union(groups(), nx.caveman_graph(200, 2)),
    "scattered trees": lambda: nx.gnm_random_graph(1_000, 600, seed=0),
    "a hypercube": lambda: nx.hypercube_graph(9),
    "no edges": lambda: nx.empty_graph(300),
}


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("name", GRAPHS)
def test_leading_eigenpairs_are_those_of_a_full_decomposition(name, is_dense):
    weights = nx.to_numpy_array(GRAPHS[name]())
    scales = np.maximum(weights.sum(axis=1), 1) ** -0.5
    matrix = weights * np.outer(scales, scales)
    given = matrix if is_dense else sparse.csr_array(matrix)
    values, vectors = leading_eigenpairs(given, N_PAIRS, 1e-3, 1)
    assert values == pytest.approx(np.linalg.eigvalsh(matrix)[::-1][:N_PAIRS], abs=1e-4)
    assert vectors.T @ vectors == pytest.approx(np.eye(N_PAIRS), abs=1e-3)
    assert np.linalg.norm(matrix @ vectors - vectors * values, axis=0).max() < 3e-3
