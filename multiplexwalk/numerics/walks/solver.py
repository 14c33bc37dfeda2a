"""The one solver of random walks with restart. It sees steps between states, and no names."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from multiplexwalk.checks import counted, require_share
from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.numerics.sparse import Matrix, as_dense, divide
from multiplexwalk.numerics.walks.blocks import WIDTH
from multiplexwalk.numerics.walks.gauss_seidel import Plan, sweep_block
from multiplexwalk.numerics.walks.pooled import Changes, PooledSteps
from multiplexwalk.numerics.walks.stages import StagedSteps
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.threads import run_threads, spans

if TYPE_CHECKING:
    from multiplexwalk.numerics.walks.krylov import KrylovSolver

# On a small network a block takes more walks, up to this many scores.
_BLOCK_SCORES = 2**16
# Entries times walks times sweeps from which compiled code repays its loading within a few calls.
_COMPILED_WORK = 5e8
# A plain sweep spends as long on a state as on this many entries.
_STATE_COST = 10
# Below this restart a Krylov method beats sweeps.
_RARE_RESTART = 0.01
# The smallest residual that rounding errors reliably allow.
_ROUNDING = 1e-14
# Scores and their correction in float32 take twice the walks in the same time. They can meet this
# residual from this restart on, and have the range for a layer with this share of the weight.
_FLOAT32_TARGET, _FLOAT32_RESTART, _FLOAT32_SHARE = 1e-11, 0.1, 1e-10


class Solution(NamedTuple):
    """One row of `scores` a walk, with the most `iterations` and the largest `residual` of any."""

    scores: np.ndarray
    iterations: int
    residual: float


class RestartSolver:
    """A transition matrix, prepared for many walks. A CSC matrix is the fastest to prepare.

    `transition[i, j]` is the chance of a step from i to j. What a row lacks of one is a dead end,
    which sends its mass back to the start. With `normalize`, the matrix holds weights, and each row
    is divided by its sum on the way in, which saves a copy of a large network. `PooledSteps` can
    stand for the matrix.
    """

    def __init__(
        self,
        transition: sparse.sparray | PooledSteps,
        *,
        normalize: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        if not isinstance(transition, PooledSteps):
            transition = PooledSteps.plain(sparse.csr_array(transition.T, dtype=float))
        self._staged = StagedSteps(transition, normalize, n_jobs)
        self.n_states, self.n_entries = self._staged.n_states, self._staged.n_entries

    def solve(
        self,
        starts: np.ndarray | sparse.sparray,
        restart: float = 0.7,
        tolerance: float = 1e-10,
        n_jobs: int | None = None,
        *,
        job_size: int = 0,
        changes: Changes | None = None,
    ) -> Solution:
        """Solve `p = (1 - restart) p W + restart s` for each non-negative row s of `starts`.

        Each row of scores sums to what its start does, and `tolerance` bounds its relative L1
        error. The walks beside it and the size of its job move a walk only within that bound.
        `job_size` counts all the walks of a job that calls this piecemeal: only a large job
        loads compiled code. `changes` give each walk some steps of its own.
        """
        require_share("restart", restart, allow_zero=False)
        require_share("tolerance", tolerance, allow_zero=False)
        starts = _by_density(starts)
        if starts.shape[1:] != (self.n_states,):
            raise InputError(f"starts must have {self.n_states} columns; found {starts.shape}.")
        n_walks = starts.shape[0]
        job = f"{counted(n_walks, 'walk')} over {counted(self.n_states, 'state')}"
        require_memory(8 * n_walks * self.n_states, job, "Solve fewer at a time.")

        method, width = self._method(float(restart), tolerance, max(n_walks, job_size), n_jobs)
        scores = np.empty(starts.shape)

        def solve_block(block: slice) -> tuple[int, float]:
            if n_walks <= width:
                return method(starts, changes, scores)
            return method(starts[block], changes and changes.of(block), scores[block])

        blocks = spans(n_walks, width)
        outcomes = list(run_threads(solve_block, blocks, n_jobs=n_jobs))
        iterations, residual = np.max([(0, 0.0), *outcomes], axis=0)
        if not residual <= tolerance:
            raise ConvergenceError(
                f"the walk still changed by {residual:.1e} after {iterations:.0f} iterations, and "
                f"the tolerance is {tolerance:g}. Raise the tolerance or the restart."
            )
        return Solution(scores, int(iterations), float(residual))

    def trip_lengths(self, scores: np.ndarray, restart: float) -> np.ndarray:
        """Each walk's mean number of steps between returns to its start.

        The walk from a mixture of starts is the mixture of their walks, each weighted by this.
        """
        lost = scores[:, self._staged.dead_ends] @ self._staged.lacking
        return 1 / (restart + (1 - restart) * (divide(lost, scores.sum(1)) if lost.any() else lost))

    def steps(self) -> PooledSteps:
        """The chances of the steps."""
        return self._staged.steps()

    def block_size(self, restart: float, tolerance: float, job_size: int) -> int:
        """The number of walks that such a job solves side by side."""
        dtype = self._plan(restart, tolerance, job_size, None).dtype
        if dtype is None:
            return WIDTH * max(1, _BLOCK_SCORES // (WIDTH * max(self.n_states, 1)))
        return 2 * WIDTH if dtype is np.float32 else WIDTH

    def _method(
        self, restart: float, tolerance: float, n_walks: int, n_jobs: int | None
    ) -> tuple[Callable[[Matrix, Changes | None, np.ndarray], tuple[int, float]], int]:
        """What solves a block, and the block's size."""
        plan = self._plan(restart, tolerance, n_walks, n_jobs)
        if restart >= _RARE_RESTART:
            width = self.block_size(restart, tolerance, n_walks)
            return partial(sweep_block, self._staged, plan), width
        from multiplexwalk.numerics.walks.krylov import KrylovSolver

        return partial(_one_walk, KrylovSolver(self.steps(), restart), plan.target), 1

    def _plan(self, restart: float, tolerance: float, n_walks: int, n_jobs: int | None) -> Plan:
        """It rests on the job alone, never on what ran before, so results repeat exactly."""
        # The error is at most the residual divided by the restart.
        target = min(tolerance, max(tolerance * restart, _ROUNDING))
        # Every sweep shrinks the error by at least the chance of not restarting.
        rate = -math.inf if restart == 1 else math.log1p(-max(restart, _RARE_RESTART))
        n_sweeps = max(1, math.ceil(math.log(target / 10) / rate))
        # Compiled code sweeps a whole block, however few of its walks are wanted.
        gain = min(n_walks, n_walks**2 / WIDTH)
        work = (self.n_entries + _STATE_COST * self.n_states) * gain * n_sweeps
        dtype: type | None = None
        if n_walks >= WIDTH // 4 and work >= _COMPILED_WORK:
            fits = target >= _FLOAT32_TARGET and restart >= _FLOAT32_RESTART
            is_single = fits and n_walks > WIDTH and self._staged.smallest_share >= _FLOAT32_SHARE
            dtype = np.float32 if is_single else np.float64
        return Plan(restart, target, 2 * n_sweeps + 10, dtype, n_jobs)


def _by_density(starts: np.ndarray | sparse.sparray) -> Matrix:
    """Scores of a whole genome are quicker to add as a block than one by one."""
    n_seeds = np.count_nonzero(starts) if isinstance(starts, np.ndarray) else starts.nnz
    if 8 * n_seeds > math.prod(starts.shape):
        return np.asarray(as_dense(starts), dtype=float)
    seeds = sparse.csr_array(starts, dtype=float, copy=True)
    seeds.sum_duplicates()
    return seeds


def _one_walk(
    solver: "KrylovSolver",
    target: float,
    starts: Matrix,
    changes: Changes | None,
    results: np.ndarray,
) -> tuple[int, float]:
    results[:] = start = as_dense(starts)[0]
    if not (size := start.sum()):
        return 0, 0.0
    solver = solver if changes is None else solver.changed(changes)
    scores, rounds, residual = solver.solve(start / size, target)
    results[:] = size * scores
    return rounds, residual
