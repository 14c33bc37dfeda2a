"""Block Gauss-Seidel on a block of walks, each of which stops at its own tolerance."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from multiplexwalk.numerics.sparse import Matrix, divide, entry_rows
from multiplexwalk.numerics.walks.blocks import Block
from multiplexwalk.numerics.walks.pooled import Changes
from multiplexwalk.numerics.walks.stages import StagedSteps
from multiplexwalk.runtime.progress import with_progress

if TYPE_CHECKING:
    from multiplexwalk.numerics.walks.sweeps import CompiledBlock

# Sweeps in float32 go on until the error is this small, and then solve for that error.
_ROUGH_ERROR = 1e-5
# The sweeps whose scores go into one extrapolation.
_MIXED_SWEEPS = 10


class Plan(NamedTuple):
    """`dtype` is that of compiled sweeps, and None for plain ones."""

    restart: float
    target: float
    max_sweeps: int
    dtype: type | None
    n_jobs: int | None


def sweep_block(
    steps: StagedSteps, plan: Plan, starts: Matrix, changes: Changes | None, results: np.ndarray
) -> tuple[int, float]:
    """Fill `results`, and return the number of sweeps and the largest residual."""
    with steps.mapper(plan.n_jobs) as each:
        if plan.dtype is None:
            block = Block(steps.n_states, len(results))
        else:
            from multiplexwalk.numerics.walks import sweeps

            block = sweeps.CompiledBlock(steps.n_states, plan.dtype)
        walks = _Walks(steps, block, plan.restart, starts, changes, each)
        if plan.dtype is np.float32:
            walks.converge(_ROUGH_ERROR * plan.restart, plan.max_sweeps // 2, together=True)
            walks.refine()
        residual = walks.converge(plan.target, plan.max_sweeps)
    block.read(steps.positions, divide(walks.sizes, walks.mass), results)
    return walks.n_sweeps, residual


class _Walks:
    """Entries of a block are addressed as in its flat array: by `row * width + walk`."""

    def __init__(
        self,
        steps: StagedSteps,
        block: Block,
        restart: float,
        starts: Matrix,
        changes: Changes | None,
        each: Callable[..., Iterator[Any]],
    ) -> None:
        self._steps, self._block, self._each = steps, block, each
        self._restart, self._stay = restart, 1 - restart
        self._exchanges = steps.exchanges(self._stay)
        self._width = width = block.scores.shape[1]
        self.sizes = np.pad(starts.sum(axis=1), (0, width - starts.shape[0]))
        self.n_sweeps, self.mass, self._rough_mass = 0, np.ones(width), np.zeros(width)
        # Feeding back just what left in the last sweep removes the slowest error, that in the sum.
        self._inflow, self._rough_gap = np.full(width, restart), np.zeros(width)
        self._dead_ends = steps.positions[steps.dead_ends]
        self._place(starts)
        self._cleared: dict[int, list[np.ndarray]] = {}
        self._added: dict[int, list[np.ndarray]] = {}
        self._stuck = np.empty(0, int)
        if changes is not None:
            self._change(changes)

    def _place(self, starts: Matrix) -> None:
        scores, positions = self._block.scores, self._steps.positions
        self._dense, self._seeds = None, {}
        if isinstance(starts, np.ndarray):
            self._dense = np.zeros(scores.shape)
            self._dense[positions, : len(starts)] = starts.T
            self._dense *= divide(1.0, self.sizes)
            scores[:] = self._dense
            return
        walks = entry_rows(starts)
        weights = divide(starts.data, self.sizes[walks])
        scores[positions[starts.indices], walks] = weights
        self._seeds = self._by_part(starts.indices, walks, walks, weights)

    def _change(self, changes: Changes) -> None:
        cleared, added, stuck = changes
        rows, sources = np.divmod(added.indices, self._steps.n_states)
        walks = entry_rows(added)
        self._cleared = self._by_part(cleared.indices, entry_rows(cleared))
        self._added = self._by_part(rows, walks, self._flat(sources, walks), added.data)
        self._stuck = self._flat(stuck.indices, entry_rows(stuck))

    def _flat(self, states: np.ndarray, walks: np.ndarray) -> np.ndarray:
        return self._steps.positions[states].astype(np.intp) * self._width + walks

    def _by_part(
        self, rows: np.ndarray, walks: np.ndarray, *columns: np.ndarray
    ) -> dict[int, list[np.ndarray]]:
        """For each part that has any of these entries, their places in it and their `columns`."""
        parts = self._steps.part_of[rows]
        places = self._steps.row_within[rows].astype(np.intp) * self._width + walks
        chosen = {part: np.flatnonzero(parts == part) for part in np.unique(parts).tolist()}
        return {part: [own[at] for own in (places, *columns)] for part, at in chosen.items()}

    def _step(self, part: int) -> np.ndarray:
        """What reaches a part's states and pools, by a step or by a restart."""
        block = self._block
        reached = block.multiply(self._steps.parts[part], self._stay)
        flat = reached.reshape(-1)
        if part in self._cleared:
            flat[self._cleared[part][0]] = 0
        if part in self._added:
            places, sources, chances = self._added[part]
            flows = self._stay * chances * block.scores.take(sources)
            np.add.at(flat, places, flows.astype(flat.dtype))
        if part in self._seeds:
            places, walks, weights = self._seeds[part]
            flat[places] += weights * self._inflow[walks]
        if self._dense is not None:
            block.add_starts(reached, self._dense[self._steps.spans[part]], self._inflow)
        return reached

    def _parts(self) -> Iterator[tuple[Any, ...]]:
        for stage in self._steps.stages:
            for part, reached in zip(stage, list(self._each(self._step, stage)), strict=True):
                yield self._steps.spans[part], reached, self._exchanges[part]

    def _lost(self) -> np.ndarray:
        """What lies in dead ends."""
        scores = self._block.scores
        lost = self._steps.lacking @ scores[self._dead_ends]
        if len(self._stuck):
            lost += np.bincount(self._stuck % self._width, scores.take(self._stuck), self._width)
        return lost

    def converge(self, target: float, max_sweeps: int, *, together: bool = False) -> float:
        """Sweep, and return the largest residual. `together`, no walk stops before the others."""
        is_moving, residuals = self.sizes > 0, np.zeros(self._width)
        extrapolates = self._width == 1 and self._dense is not None and self._dense.all()
        history: list[np.ndarray] = []
        for _ in with_progress(range(self.n_sweeps, max_sweeps), "Sweeps", 0):
            self.n_sweeps += 1
            self._block.begin_sweep(is_moving)
            for part in self._parts():
                self._block.store(*part)
            change, mass = self._block.end_sweep()
            outflow = self._rough_gap + self._restart * mass + self._stay * self._lost()
            self.mass = self._rough_mass + mass
            errors = self._stay * change + abs(outflow - self._inflow)
            np.divide(errors, self.mass, out=residuals, where=is_moving)
            self._inflow, is_far = outflow, residuals > target
            if not is_far.any():
                break
            is_moving = is_moving if together else is_far
            # Plain sweeps are sure to converge in the second half.
            if extrapolates and self.n_sweeps < max_sweeps // 2:
                self._extrapolate(history)
        return residuals.max()

    def _extrapolate(self, history: list[np.ndarray]) -> None:
        """Every few sweeps, go on from that mixture of their scores which changes least.

        This is reduced rank extrapolation. It pays for a lone walk, and it would blur the tiny
        scores far from a few seeds, so it is for walks that start everywhere, as PageRank's does.
        """
        scores = self._block.scores[:, 0]
        history.append(np.append(scores, self._inflow))
        if len(history) > _MIXED_SWEEPS:
            past = np.array(history)
            changes = np.diff(past, axis=0)
            products = changes @ changes.T
            ridge = 1e-14 * products.trace() * np.eye(_MIXED_SWEEPS)
            weights = np.linalg.solve(products + ridge, np.ones(_MIXED_SWEEPS))
            mixture = (weights / weights.sum()) @ past[1:]
            scores[:], self._inflow, history[:] = mixture[:-1], mixture[-1:], [mixture]

    def refine(self) -> None:
        """Later sweeps move only a correction, which float32 holds precisely enough."""
        block, lost = cast("CompiledBlock", self._block), self._lost()
        block.begin_sweep(self.sizes > 0)
        block.refine(self._parts())
        self._rough_mass = block.end_sweep()[1]
        # The correction also makes up for the rounding in the last sweep's outflow.
        gap = self._restart * self._rough_mass + self._stay * lost - self._inflow
        self._inflow = self._rough_gap = gap
