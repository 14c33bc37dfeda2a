"""The one solver of random walks with restart. It sees a sparse matrix and nothing of layers."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from multiplexwalk.checks import counted, require_memory, require_share
from multiplexwalk.errors import ConvergenceError, InputError
from multiplexwalk.numerics.parallel import run_threads, spans, thread_count

# Walks that advance side by side, reading the matrix once for all.
_BLOCK = 16
# On a small network more of them do, up to this many scores.
_BLOCK_SCORES = 2**16
# A sweep updates the states in stages, and each stage sees the new scores of those before it.
_MAX_STAGES = 8
_MIN_STAGE_ENTRIES = 30_000
# A stage is cut into parts of about this size, so that threads can share one huge walk.
_PART_ENTRIES = 600_000
# Entries times walks times sweeps at which compiled code repays the time that it takes to load.
_COMPILED_WORK = 1e9
# Below this restart a Krylov method beats sweeps.
_RARE_RESTART = 0.01
# The smallest residual that rounding errors reliably allow.
_ROUNDING = 1e-14


class Solution(NamedTuple):
    """One row of `scores` a walk, with the most `iterations` and the largest `residual` of any."""

    scores: np.ndarray
    iterations: int
    residual: float


class Walker:
    """A transition matrix, prepared for many walks. A CSC matrix is the fastest to prepare.

    `transition[i, j]` is the chance of a step from i to j. What a row lacks of one is a dead end,
    which sends its mass back to the start.
    """

    def __init__(self, transition: Any, *, n_jobs: int | None = None) -> None:
        incoming = sparse.csr_array(transition.T, dtype=float)
        self.n_states, self.n_entries = incoming.shape[0], incoming.nnz
        self.block_size = _BLOCK * max(1, _BLOCK_SCORES // (_BLOCK * max(self.n_states, 1)))
        lacking = 1 - np.ones(self.n_states) @ incoming
        # Sums of many small chances miss one by more than a rounding error.
        self._dead_ends = np.where(lacking > 1e-10, lacking, 0.0)

        n_stages = min(_MAX_STAGES, 1 + self.n_entries // _MIN_STAGE_ENTRIES)
        n_parts = 1 + self.n_entries // (n_stages * _PART_ENTRIES)
        stride = n_stages * n_parts
        # States are dealt out to the parts by their number of entries: the parts are then equal,
        # and rows of one length, read in turn, spare the processor its mispredicted branches.
        by_length = np.argsort(np.diff(incoming.indptr), kind="stable")
        dealt = [by_length[offset::stride] for offset in range(stride)]
        self._order = np.concatenate(dealt)
        self._positions = np.empty(self.n_states, dtype=incoming.indices.dtype)
        self._positions[self._order] = np.arange(self.n_states)
        self._bounds = np.cumsum([0, *map(len, dealt)])
        self._stages = spans(stride, n_parts)

        def cut(states: np.ndarray) -> sparse.csr_array:
            part = incoming[states]
            renumbered = self._positions.take(part.indices)
            return sparse.csr_array((part.data, renumbered, part.indptr), shape=part.shape)

        with _mapper(n_jobs, worthwhile=n_parts > 1) as each:
            self._parts = list(each(cut, dealt))

    def solve(
        self,
        starts: Any,
        restart: float = 0.7,
        tolerance: float = 1e-10,
        n_jobs: int | None = None,
        *,
        job_size: int = 0,
    ) -> Solution:
        """Solve `p = (1 - restart) p W + restart s` for each non-negative row s of `starts`.

        Each row of scores sums to what its start does, and `tolerance` bounds its relative L1
        error. A walk's result does not depend on the walks beside it, beyond rounding.
        `job_size` counts all the walks of a job that calls this piecemeal: only a large job
        loads compiled code.
        """
        require_share("restart", restart, allow_zero=False)
        require_share("tolerance", tolerance, allow_zero=False)
        starts = sparse.csr_array(starts, dtype=float)
        if starts.shape[1:] != (self.n_states,):
            raise InputError(f"starts must have {self.n_states} columns; found {starts.shape}.")
        n_walks = starts.shape[0]
        job = f"{counted(n_walks, 'walk')} over {counted(self.n_states, 'state')}"
        require_memory(8 * n_walks * self.n_states, job, "Solve fewer at a time.")

        # The error is at most the residual divided by the restart.
        target = min(tolerance, max(tolerance * restart, _ROUNDING))
        method, width = self._method(float(restart), target, max(n_walks, job_size), n_jobs)
        scores = np.zeros(starts.shape)

        def solve_block(block: slice) -> tuple[int, float]:
            return method(starts[block] if n_walks > width else starts, scores[block])

        outcomes = list(run_threads(solve_block, spans(n_walks, width), n_jobs=n_jobs))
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
        stuck = np.flatnonzero(self._dead_ends)
        return 1 / (restart + (1 - restart) * (scores[:, stuck] @ self._dead_ends[stuck]))

    def incoming(self) -> sparse.csr_array:
        """The transposed transition matrix: row j holds the steps into j."""
        stacked = sparse.vstack(self._parts, format="csr")[self._positions]
        return sparse.csr_array(
            (stacked.data, self._order[stacked.indices], stacked.indptr), shape=stacked.shape
        )

    def _method(
        self, restart: float, target: float, n_walks: int, n_jobs: int | None
    ) -> tuple[Callable[[sparse.csr_array, np.ndarray], tuple[int, float]], int]:
        """What solves a block, and the block's size.

        The choice rests on the job alone, never on what ran before, so results repeat exactly.
        """
        if restart < _RARE_RESTART:
            from multiplexwalk.numerics.krylov import KrylovSolver

            return partial(_one_by_one, KrylovSolver(self.incoming(), restart), target), 1
        # Every sweep shrinks the error by at least the chance of not restarting.
        n_sweeps = 1 if restart == 1 else math.ceil(math.log(target / 10) / math.log1p(-restart))
        work = (self.n_entries + 4 * self.n_states) * n_walks * n_sweeps
        use_compiled = n_walks >= _BLOCK // 4 and work >= _COMPILED_WORK
        method = partial(self._sweep, restart, target, 2 * n_sweeps + 10, use_compiled, n_jobs)
        return method, _BLOCK if use_compiled else self.block_size

    def _sweep(
        self,
        restart: float,
        target: float,
        max_sweeps: int,
        use_compiled: bool,
        n_jobs: int | None,
        starts: sparse.csr_array,
        results: np.ndarray,
    ) -> tuple[int, float]:
        """Block Gauss-Seidel on a block of walks. Each goes into `results` as it converges."""
        multiply, replace, width = _operations(use_compiled, len(results))
        sizes = starts.sum(axis=1)
        pending = np.flatnonzero(sizes)
        scores, seeds = self._place(starts, sizes, width)
        stay, worst, sweep = 1 - restart, 0.0, 0
        exits = np.split(restart + stay * self._dead_ends[self._order], self._bounds[1:-1])
        current = np.split(scores, self._bounds[1:-1])

        def step(number: int) -> tuple[int, np.ndarray]:
            fresh = multiply(self._parts[number], scores, stay)
            rows, walks, weights = seeds[number]
            fresh[rows, walks] += weights * inflow[walks]
            return number, fresh

        # Feeding back just what left in the last sweep removes the slowest error, that in the sum.
        inflow = np.full(width, restart)
        with _mapper(n_jobs, worthwhile=len(self._parts) > len(self._stages)) as each:
            while len(pending):
                sweep += 1
                totals = np.zeros((3, width))
                for stage in self._stages:
                    for number, fresh in list(each(step, range(stage.start, stage.stop))):
                        replace(current[number], fresh, exits[number], totals)
                change, mass, outflow = totals
                residual = (stay * change + abs(outflow - inflow))[pending] / mass[pending]
                inflow = outflow
                done = (residual <= target) | (sweep == max_sweeps)
                for walk in pending[done]:
                    results[walk] = (scores[:, walk] * (sizes[walk] / mass[walk])).take(
                        self._positions
                    )
                worst, pending = residual[done].max(initial=worst), pending[~done]
        return sweep, worst

    def _place(
        self, starts: sparse.csr_array, sizes: np.ndarray, width: int
    ) -> tuple[np.ndarray, list[tuple[np.ndarray, ...]]]:
        """First scores, one column a walk, and for each part its seeds' rows, walks and weights."""
        entries = starts.tocoo(copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        walks, rows = entries.row, self._positions[entries.col]
        weights = entries.data / sizes[walks]
        scores = _aligned_zeros(self.n_states, width)
        scores[rows, walks] = weights
        masks = [(first, (first <= rows) & (rows < end)) for first, end in pairwise(self._bounds)]
        return scores, [(rows[mask] - first, walks[mask], weights[mask]) for first, mask in masks]


def _one_by_one(
    solver: Any, target: float, starts: sparse.csr_array, results: np.ndarray
) -> tuple[int, float]:
    outcomes = [(0, 0.0)]
    for start, result in zip(starts.toarray(), results, strict=True):
        if size := start.sum():
            scores, rounds, residual = solver.solve(start / size, target)
            result[:] = size * scores
            outcomes.append((rounds, residual))
    return tuple(np.max(outcomes, axis=0))


def _operations(use_compiled: bool, n_walks: int) -> tuple[Callable, Callable, int]:
    """The two array operations of a sweep, and the number of columns that they work on."""
    if not use_compiled:
        return _multiply, _replace, n_walks
    from multiplexwalk.numerics import sweeps

    return sweeps.multiply, sweeps.replace, sweeps.WIDTH


def _multiply(matrix: sparse.csr_array, scores: np.ndarray, factor: float) -> np.ndarray:
    product = matrix @ scores
    product *= factor
    return product


def _replace(scores: np.ndarray, fresh: np.ndarray, exits: np.ndarray, totals: np.ndarray) -> None:
    scores -= fresh
    totals[0] += np.einsum("ij->j", np.abs(scores, out=scores))
    totals[1] += np.einsum("ij->j", fresh)
    totals[2] += np.einsum("i,ij->j", exits, fresh)
    scores[:] = fresh


def _aligned_zeros(n_rows: int, n_columns: int) -> np.ndarray:
    """Zeros that begin on a cache line, so that a row of a block spans two lines and not three."""
    buffer = np.zeros(n_rows * n_columns + 8)
    first = -buffer.ctypes.data % 64 // 8
    return buffer[first : first + n_rows * n_columns].reshape(n_rows, n_columns)


@contextmanager
def _mapper(n_jobs: int | None, *, worthwhile: bool) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` over threads that stay alive, as a sweep's tasks are too short to start any."""
    if worthwhile and thread_count(n_jobs) > 1:
        with ThreadPoolExecutor(thread_count(n_jobs)) as pool:
            yield pool.map
    else:
        yield map
