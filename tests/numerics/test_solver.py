import os
import pickle
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.sparse.linalg import spsolve

from multiplexwalk import ConvergenceError, InputError
from multiplexwalk.numerics.walks import stages
from multiplexwalk.numerics.walks.solver import RestartSolver

HUGE_JOB = 10**12


def rows_to_one(matrix):
    sums = matrix.sum(axis=1)
    return sparse.csr_array(sparse.diags_array(1 / np.where(sums > 0, sums, 1)) @ matrix)


def random_transition(n, degree, seed=0):
    return rows_to_one(sparse.random_array((n, n), density=min(1, degree / n), rng=seed))


def direct(transition, starts, restart):
    system = sparse.eye_array(transition.shape[0]) - (1 - restart) * transition.T
    scores = np.atleast_2d(spsolve(system.tocsc(), starts.T).T)
    return scores * (starts.sum(axis=1) / scores.sum(axis=1))[:, None]


def exact(transition, start, restart):
    """Gauss-Jordan in fractions, for restarts at which floating point is no judge."""
    weights = [[Fraction(value) for value in row] for row in transition.toarray()]
    n, stay = len(start), 1 - Fraction(restart)
    rows = [
        [(i == j) - stay * weights[j][i] / (sum(weights[j]) or 1) for j in range(n)]
        + [Fraction(start[i])]
        for i in range(n)
    ]
    for i in range(n):
        rows[i] = [value / rows[i][i] for value in rows[i]]
        for k in set(range(n)) - {i}:
            rows[k] = [a - rows[k][i] * b for a, b in zip(rows[k], rows[i], strict=True)]
    total = sum(row[-1] for row in rows)
    return np.array([float(row[-1] / total) for row in rows])


@pytest.fixture
def many_parts(monkeypatch):
    monkeypatch.setattr(stages, "_MIN_STAGE_ENTRIES", 10)
    monkeypatch.setattr(stages, "_PART_ENTRIES", 40)


@pytest.mark.parametrize("restart", [1, 0.99, 0.7, 0.15, 0.01, 1e-3])
@pytest.mark.parametrize("job_size", [0, HUGE_JOB])
def test_matches_a_direct_solve_within_the_tolerance(restart, job_size, many_parts):
    transition = random_transition(300, 3)
    starts = np.eye(300)[:17] + 2 * np.eye(300)[40:57]
    solution = RestartSolver(transition).solve(starts, restart, n_jobs=1, job_size=job_size)
    assert abs(solution.scores - direct(transition, starts, restart)).sum(axis=1).max() < 3e-10
    assert solution.residual <= 1e-10


@pytest.mark.parametrize("restart", [0.7, 0.1])
@pytest.mark.parametrize("is_dense", [False, True], ids=["seeds", "a score for every state"])
def test_float32_meets_the_tolerance_beside_a_huge_hub(restart, is_dense):
    n = 5000
    spokes = sparse.coo_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    transition = rows_to_one(spokes + spokes.T)
    starts = np.eye(3, n) + is_dense
    walker = RestartSolver(transition)
    assert walker.block_size(restart, 1e-10, HUGE_JOB) == 32
    errors = walker.solve(starts, restart, job_size=HUGE_JOB).scores
    errors -= direct(transition, starts, restart)
    assert (abs(errors).sum(axis=1) < 1e-10 * starts.sum(axis=1)).all()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    n=st.integers(1, 9),
    degree=st.floats(0, 3),
    seed=st.integers(0, 1000),
    restart=st.sampled_from([0.9, 0.3, 0.01, 1e-3, 1e-6, 1e-9, 1e-13, 1e-40]),
)
def test_any_restart_on_networks_with_traps_and_dead_ends(n, degree, seed, restart):
    transition = random_transition(n, degree, seed)
    start = np.random.default_rng(seed).dirichlet(np.ones(n))
    scores = RestartSolver(transition).solve(start[None], restart).scores[0]
    assert abs(scores - exact(transition, start, restart)).sum() < 1e-8


@pytest.mark.parametrize("restart", [1e-3, 1e-6])
@pytest.mark.parametrize("offsets", [[1, -1], [1, -2999]], ids=["chain", "one-way ring"])
def test_networks_that_mix_slowly(offsets, restart):
    n = 3000
    transition = rows_to_one(sparse.diags_array([1.0, 1.0], offsets=offsets, shape=(n, n)))
    starts = np.eye(1, n)
    scores = RestartSolver(transition).solve(starts, restart).scores
    assert abs(scores - direct(transition, starts, restart)).sum() < 1e-8


@pytest.mark.parametrize("restart", [0.15, 0.01])
def test_a_walk_that_starts_everywhere_is_extrapolated_within_the_tolerance(restart):
    ring = sparse.diags_array([1.0, 1.0], offsets=[1, -199], shape=(200, 200), format="csr")
    start = np.random.default_rng(0).dirichlet(np.ones(200))[None]
    for transition in (ring, random_transition(200, 2)):
        scores = RestartSolver(transition).solve(start, restart).scores
        assert abs(scores - direct(transition, start, restart)).sum() < 1e-10


def test_a_walk_does_not_depend_on_its_batch_its_threads_or_the_compiler(many_parts):
    walker = pickle.loads(pickle.dumps(RestartSolver(random_transition(200, 4))))
    starts = sparse.eye_array(40, 200, format="csr")
    batch = walker.solve(starts, n_jobs=2).scores
    np.testing.assert_array_equal(batch, walker.solve(starts, n_jobs=1).scores)
    assert abs(batch - walker.solve(starts, job_size=HUGE_JOB).scores).sum(axis=1).max() < 1e-10
    # So small a tolerance keeps a large job in float64, where only the last digits differ.
    plain, compiled = (walker.solve(starts, 0.7, 1e-12, job_size=n).scores for n in (0, HUGE_JOB))
    np.testing.assert_allclose(plain, compiled, rtol=1e-12)
    np.testing.assert_allclose(batch[[7]], walker.solve(starts[[7]], n_jobs=2).scores, rtol=1e-12)


@pytest.mark.parametrize("restart", [0.7, 1e-3])
def test_an_empty_start_gives_zeros(restart):
    scores = RestartSolver(random_transition(5, 2)).solve(np.diag([0, 1, 0, 3, 0]), restart).scores
    np.testing.assert_allclose(scores.sum(axis=1), [0, 1, 0, 3, 0])


def test_trip_lengths_mix_walks_despite_dead_ends():
    walker = RestartSolver(random_transition(50, 1.2))
    alone = walker.solve(np.eye(50), 0.3).scores
    mixed = walker.trip_lengths(alone, 0.3) @ alone
    together = walker.solve(np.full((1, 50), 1 / 50), 0.3).scores[0]
    np.testing.assert_allclose(mixed / mixed.sum(), together, atol=1e-10)


def test_no_convergence_is_an_error():
    with pytest.raises(ConvergenceError, match="Raise the tolerance"):
        RestartSolver(random_transition(200, 20)).solve(np.eye(1, 200), 1e-3, tolerance=1e-30)


@pytest.mark.parametrize("restart", [0, -0.1, 1.5, float("nan"), "0.7"])
def test_bad_restart(restart):
    with pytest.raises(InputError, match=r"restart must be a number in \(0, 1\]"):
        RestartSolver(random_transition(5, 2)).solve(np.eye(5), restart)


def test_a_small_job_skips_numba_and_a_large_one_needs_no_cache_folder():
    program = """
import sys
import numpy as np
from scipy import sparse
from multiplexwalk.numerics.walks.solver import RestartSolver
walker = RestartSolver(sparse.csr_array(np.full((4, 4), 0.25)))
plain = walker.solve(np.eye(4)).scores
assert "numba" not in sys.modules
assert np.allclose(plain, walker.solve(np.eye(4), job_size=10**12).scores)
assert "numba" in sys.modules
"""
    # The only place left for the cache is a folder that cannot be made.
    no_cache = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": f"{__file__}/cache",
    }
    subprocess.run([sys.executable, "-c", program], env=os.environ | no_cache, check=True)
