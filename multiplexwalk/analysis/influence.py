"""Centralities that a node draws from those that link to it: PageRank, eigenvector and Katz."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.numerics.sparse import divide, entry_rows, keep_entries, with_data
from multiplexwalk.numerics.walks.solver import RestartSolver

_DIRECT_NODES = 200
# networkx's attenuation, and the most that it may be of the one at which the sum diverges.
_ATTENUATION, _OF_LIMIT = 0.1, 0.9
_TOLERANCE = 1e-12
_MAX_TERMS = 100_000


def pagerank(adjacency: sparse.csr_array, restart: float, n_jobs: int | None) -> np.ndarray:
    solver = RestartSolver(_at_most_one(adjacency), normalize=True, n_jobs=n_jobs)
    start = np.full((1, solver.n_states), 1 / solver.n_states)
    return solver.solve(start, restart, n_jobs=n_jobs).scores[0]


def eigenvector(adjacency: sparse.csr_array, is_symmetric: bool) -> np.ndarray:
    if not (adjacency if is_symmetric else _cycles(adjacency)).nnz:
        raise InputError(
            "no edge of the graph lies on a cycle, so it has no eigenvector centrality. "
            "Use 'katz' or 'pagerank'."
        )
    adjacency = _at_most_one(adjacency)
    largest, vector = _leading_pair(adjacency, is_symmetric)
    vector = abs(vector)
    if is_symmetric:
        # Components that tie for the eigenvalue share it as a power iteration would, and the rest
        # have only rounding errors.
        parts = csgraph.connected_components(adjacency, directed=False)[1]
        sums, squares, products = (
            np.bincount(parts, vector * by) for by in (1, vector, adjacency @ vector)
        )
        is_leading = products >= largest * squares * (1 - 1e-9)
        vector = vector * (is_leading * divide(sums, squares))[parts]
    return np.where(vector > _TOLERANCE * vector.max(), vector, 0)


def katz(
    adjacency: sparse.csr_array, is_symmetric: bool, attenuation: float | None
) -> tuple[np.ndarray, float]:
    """The walks that end at each node, each step of which counts for `attenuation`, and that."""
    cycles = adjacency if is_symmetric else _cycles(adjacency)
    radius = 0.0
    if cycles.nnz:
        radius = _leading_pair(_at_most_one(cycles), is_symmetric)[0] * cycles.data.max()
    if attenuation is None:
        attenuation = _ATTENUATION if radius * _ATTENUATION <= _OF_LIMIT else _OF_LIMIT / radius
    if attenuation * radius >= 1 - 1e-9:
        raise InputError(
            f"attenuation must be below {1 / radius:.4g} here, one over the largest eigenvalue; "
            f"found {attenuation:g}."
        )
    step, walks = sparse.csr_array(attenuation * adjacency.T), np.ones(adjacency.shape[0])
    if is_symmetric:
        system = sparse.eye_array(len(walks), format="csr") - step
        walks, has_failed = linalg.cg(system, walks, rtol=_TOLERANCE, maxiter=_MAX_TERMS)
        if not has_failed:
            return walks, attenuation
    else:
        for _ in range(_MAX_TERMS):
            before, walks = walks, 1 + step @ walks
            if not np.isfinite(walks).all():
                break
            if (walks - before <= _TOLERANCE * walks).all():
                return walks, attenuation
    raise ConvergenceError(f"the Katz sum did not settle. Lower attenuation from {attenuation:g}.")


def _at_most_one(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Sums of huge weights would overflow."""
    return with_data(adjacency, adjacency.data / adjacency.data.max(initial=1e-300))


def _cycles(adjacency: sparse.csr_array) -> sparse.csr_array:
    """The edges that lie on a cycle. The others have no part in the eigenvalues."""
    parts = csgraph.connected_components(adjacency, connection="strong")[1]
    return keep_entries(adjacency, parts[entry_rows(adjacency)] == parts[adjacency.indices])


def _leading_pair(adjacency: sparse.csr_array, is_symmetric: bool) -> tuple[float, np.ndarray]:
    """The largest eigenvalue and its left vector. Components that tie for it share the vector."""
    ones = np.ones(adjacency.shape[0])
    if len(ones) <= _DIRECT_NODES:
        dense = adjacency.toarray().T
        values, vectors = np.linalg.eigh(dense) if is_symmetric else np.linalg.eig(dense)
        largest = values.real.max()
        leading = vectors[:, abs(values - largest) <= 1e-9 * largest]
        leading = leading if is_symmetric else abs(leading)
        return float(largest), leading @ (ones @ leading)
    try:
        solve, which = (linalg.eigsh, "LA") if is_symmetric else (linalg.eigs, "LR")
        incoming = adjacency if is_symmetric else sparse.csr_array(adjacency.T)
        # Where all nodes are alike, the start is the answer, and the solver would leave it.
        if np.ptp(sums := incoming @ ones) <= _TOLERANCE * sums.max():
            return float(sums.max()), ones
        values, vectors = solve(incoming, 1, which=which, v0=ones, tol=_TOLERANCE, rng=0)
    except linalg.ArpackError:
        raise ConvergenceError(
            "the leading eigenvector did not settle, as happens on long chains and rings. "
            "Use 'pagerank'."
        ) from None
    return float(values[0].real), vectors[:, 0]
