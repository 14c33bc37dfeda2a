"""Walks that seldom restart, for which sweeps would take too long."""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lgmres, splu

from multiplexwalk.numerics.walks.pooled import Changes, PooledSteps

# A smaller restart changes no digit of the scores.
_SMALLEST_RESTART = 1e-18
# The factorisation is of a walk that restarts at least this often, so it is never singular.
_FACTORED_RESTART = 1e-6
_CYCLES_PER_ROUND = 5
_MAX_ROUNDS = 60


class KrylovSolver:
    """Solves `y = (1 - restart) y W + restart s` by LGMRES, given the `steps` of W.

    Networks that mix fast need nothing more. Those on which it stalls, such as chains and grids,
    are cheap to factorise, and get an LU preconditioner.
    """

    def __init__(self, steps: PooledSteps, restart: float) -> None:
        self._steps = steps
        self._restart = max(restart, _SMALLEST_RESTART)
        self._system = steps.operator(lambda y: y - (1 - self._restart) * (steps @ y))

    def changed(self, changes: Changes) -> "KrylovSolver":
        return KrylovSolver(self._steps.changed(changes), self._restart)

    def solve(self, start: np.ndarray, target: float) -> tuple[np.ndarray, int, float]:
        """Return scores that sum to one, the rounds taken and the L1 residual."""
        # Corrections to the start itself keep the mass of each component right, even where the
        # system is singular to machine precision.
        scores, preconditioner, previous = start.copy(), None, np.inf
        for rounds in range(_MAX_ROUNDS + 1):
            gap = self._restart * start - self._system @ scores
            size = np.abs(gap).sum()
            residual = 2 * size / max(np.abs(scores).sum(), self._restart)
            stalled = size > previous / 2
            if residual <= target or rounds == _MAX_ROUNDS or (stalled and preconditioner):
                break
            if stalled:
                preconditioner = self._factorisation
            reduction = max(1e-6, 0.2 * target / residual)
            scores += lgmres(
                self._system, gap, rtol=reduction, maxiter=_CYCLES_PER_ROUND, M=preconditioner
            )[0]
            previous = size
        scores = scores.clip(min=0)
        return scores / scores.sum(), rounds, residual

    @cached_property
    def _factorisation(self) -> LinearOperator:
        steps, stay = self._steps, 1 - max(self._restart, _FACTORED_RESTART)
        n, returning = steps.n_states, steps.leaving * steps.entering
        returning[steps.chiefs] = 0
        # A pool is one more unknown, through which a walker passes without a restart.
        diagonal = np.append(1 + stay * returning, np.full(steps.n_pools, stay))
        system = sparse.diags_array(diagonal) - stay * steps.through_pools()
        factors = splu(system.tocsc(), permc_spec="MMD_AT_PLUS_A")
        return steps.operator(lambda y: factors.solve(np.pad(y, (0, steps.n_pools)))[:n])
