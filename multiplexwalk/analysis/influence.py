"""Centralities that a node draws from those that link to it: PageRank, eigenvector and Katz."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csgraph, linalg

from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.numerics.sparse import divide, entry_rows, keep_entries
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.numerics.walks.solver import RestartSolver
from multiplexwalk.runtime.progress import working

_DIRECT_NODES = 200
# networkx's attenuation, and the most that it may be of the one at which the sum diverges.
_ATTENUATION, _OF_LIMIT = 0.1, 0.9
_TOLERANCE = 1e-12
_MAX_TERMS = 100_000


def pagerank(steps: PooledSteps, restart: float, n_jobs: int | None) -> np.ndarray:
    solver = RestartSolver(_at_most_one(steps), normalize=True, n_jobs=n_jobs)
    start = np.full((1, solver.n_states), 1 / solver.n_states)
    return solver.solve(start, restart, n_jobs=n_jobs).scores[0]


@working("Eigenvector centrality")
def eigenvector(steps: PooledSteps, is_symmetric: bool) -> np.ndarray:
    if not _largest(steps if is_symmetric else _cycles(steps)):
        raise InputError(
            "no edge of the graph lies on a cycle, so it has no eigenvector centrality. "
            "Use 'katz' or 'pagerank'."
        )
    steps = _at_most_one(steps)
    largest, vector = _leading_pair(steps, is_symmetric)
    vector = abs(vector)
    if is_symmetric:
        # Components that tie for the eigenvalue share it as a power iteration would, and the rest
        # have only rounding errors.
        parts = _components(steps)[: steps.n_states]
        sums, squares, products = (
            np.bincount(parts, vector * by) for by in (1, vector, steps @ vector)
        )
        is_leading = products >= largest * squares * (1 - 1e-9)
        vector = vector * (is_leading * divide(sums, squares))[parts]
    return np.where(vector > _TOLERANCE * vector.max(), vector, 0)


@working("Katz centrality")
def katz(
    steps: PooledSteps, is_symmetric: bool, attenuation: float | None
) -> tuple[np.ndarray, float]:
    """The walks that end at each node, each step of which counts for `attenuation`, and that."""
    cycles, radius = steps if is_symmetric else _cycles(steps), 0.0
    if largest := _largest(cycles):
        radius = _leading_pair(_at_most_one(cycles), is_symmetric)[0] * largest
    if attenuation is None:
        attenuation = _ATTENUATION if radius * _ATTENUATION <= _OF_LIMIT else _OF_LIMIT / radius
    if attenuation * radius >= 1 - 1e-9:
        raise InputError(
            f"attenuation must be below {1 / radius:.4g} here, one over the largest eigenvalue; "
            f"found {attenuation:g}."
        )
    walks = np.ones(steps.n_states)
    step = steps.divided(1 / attenuation if attenuation else np.inf)
    if is_symmetric:
        system = steps.operator(lambda values: values - step @ values)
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


def _largest(steps: PooledSteps) -> float:
    return max(steps.matrix.data.max(initial=0), steps.leaving.max())


def _at_most_one(steps: PooledSteps) -> PooledSteps:
    """Sums of huge weights would overflow."""
    return steps if (largest := _largest(steps)) == 1 else steps.divided(largest)


def _components(steps: PooledSteps) -> np.ndarray:
    """The strong component of each state, and then of each pool."""
    return csgraph.connected_components(steps.through_pools(), connection="strong")[1]


def _cycles(steps: PooledSteps) -> PooledSteps:
    """The steps that lie on a cycle. The others have no part in the eigenvalues."""
    parts, matrix = _components(steps), steps.matrix
    is_inside = parts[entry_rows(matrix)] == parts[matrix.indices]
    return replace(steps, matrix=keep_entries(matrix, is_inside))


def _leading_pair(steps: PooledSteps, is_symmetric: bool) -> tuple[float, np.ndarray]:
    """The largest eigenvalue and its left vector. Components that tie for it share the vector."""
    ones = np.ones(steps.n_states)
    if len(ones) <= _DIRECT_NODES:
        dense = np.column_stack([steps @ unit for unit in np.eye(len(ones))])
        values, vectors = np.linalg.eigh(dense) if is_symmetric else np.linalg.eig(dense)
        largest = values.real.max()
        leading = vectors[:, abs(values - largest) <= 1e-9 * largest]
        leading = leading if is_symmetric else abs(leading)
        return float(largest), leading @ (ones @ leading)
    try:
        solve, which = (linalg.eigsh, "LA") if is_symmetric else (linalg.eigs, "LR")
        incoming = steps.operator(steps.__matmul__)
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
