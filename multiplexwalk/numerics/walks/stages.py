"""A walk's steps, cut into the parts that a sweep updates one after another."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, starmap
from typing import Any

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import from_rows
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.runtime.threads import ThreadPool, spans

# A sweep updates the states in stages, and each stage sees the new scores of those before it.
_STAGES = 6
_MIN_STAGE_ENTRIES = 30_000
# A huge network has more, so that a stage's new scores stay in the cache until they are stored.
_MAX_STAGE_STATES = 40_000
# A stage is cut into parts of about this size, so that threads can share one huge walk.
_PART_ENTRIES = 600_000


@dataclass(frozen=True, eq=False)
class Exchange:
    """A part's share of `PooledSteps.settled`. All is empty if no pool is used.

    `pools` has the row of each state's pool.
    """

    pools: np.ndarray
    sent: np.ndarray
    kept: np.ndarray
    taken: np.ndarray

    @cached_property
    def matrices(self) -> tuple[sparse.csc_array, sparse.csr_array]:
        """Pools by states, for what is sent, and states by states and pools, for the scores."""
        n, n_rows = len(self.pools), int(self.pools.max()) + 1
        gains = from_rows(self.pools[:, None] - n, self.sent[:, None], n_rows - n).T
        columns = np.column_stack([np.arange(n), self.pools])
        return gains, from_rows(columns, np.column_stack([self.kept, self.taken]), n_rows)


class StagedSteps:
    """`parts[i]` holds the steps into the states at `spans[i]`, and then those into their pools.

    State s has the place `positions[s]` in a block's scores. Row r of the steps' matrix has become
    row `row_within[r]` of part `part_of[r]`.
    """

    def __init__(self, steps: PooledSteps, normalize: bool, n_jobs: int | None) -> None:
        n, matrix, sums = steps.n_states, steps.matrix, steps.sums()
        self.n_states, self.n_entries = n, matrix.nnz + n * steps.uses_pools
        lacking = 1.0 - (sums > 0 if normalize else sums)
        # Sums of many small chances miss one by more than a rounding error.
        self.dead_ends = np.flatnonzero(lacking > 1e-10)
        self.lacking = lacking[self.dead_ends]

        n_stages = min(_STAGES, 1 + self.n_entries // _MIN_STAGE_ENTRIES)
        n_stages = max(n_stages, n // _MAX_STAGE_STATES)
        n_parts = 1 + self.n_entries // (n_stages * _PART_ENTRIES)
        stride = min(n_stages * n_parts, max(steps.n_pools, 1))
        self.stages = [range(stride)[stage] for stage in spans(stride, n_parts)]
        self._rows = _dealt_rows(steps, stride)
        states = [rows[rows < n] for rows in self._rows]
        self.spans = list(starmap(slice, pairwise(np.cumsum([0, *map(len, states)]).tolist())))
        self.positions = np.empty(n, dtype=matrix.indices.dtype)
        self.positions[np.concatenate(states)] = np.arange(n)
        self.part_of, self.row_within = np.full((2, matrix.shape[0]), -1, self.positions.dtype)
        for part, rows in enumerate(self._rows):
            self.part_of[rows], self.row_within[rows] = part, np.arange(len(rows))
        divisors = np.where(sums > 0, sums, 1) if normalize else np.ones(n)

        def cut(rows: np.ndarray) -> sparse.csr_array:
            part = matrix[rows]
            sources = part.indices.astype(np.intp)
            if normalize:
                part.data /= divisors.take(sources)
            renumbered = self.positions.take(sources)
            return sparse.csr_array((part.data, renumbered, part.indptr), shape=part.shape)

        with self.mapper(n_jobs) as each:
            self.parts = list(each(cut, self._rows))
        empty = sparse.csr_array(matrix.shape)
        self._pooling = replace(steps, matrix=empty, leaving=steps.leaving / divisors)
        self.smallest_share = steps.entering.min(initial=1, where=steps.entering > 0)
        self._uses_pools = steps.uses_pools
        self._exchanges: tuple[float, list[Exchange]] = (np.nan, [])

    def steps(self) -> PooledSteps:
        """The chances of the steps, in their first order."""
        stacked = sparse.vstack([*self.parts, sparse.csr_array((1, self.n_states))], format="csr")
        places = np.full(len(self.part_of), stacked.shape[0] - 1)
        places[np.concatenate(self._rows)] = np.arange(stacked.shape[0] - 1)
        rows, states = stacked[places], np.empty_like(self.positions)
        states[self.positions] = np.arange(self.n_states)
        matrix = sparse.csr_array((rows.data, states[rows.indices], rows.indptr), shape=rows.shape)
        return replace(self._pooling, matrix=matrix)

    def exchanges(self, stay: float) -> list[Exchange]:
        """One for each part, where a walker goes on with the chance `stay`."""
        if (last := self._exchanges)[0] != stay:
            last = self._exchanges = stay, self._solve_pools(stay)
        return last[1]

    def _solve_pools(self, stay: float) -> list[Exchange]:
        sent, kept, taken = self._pooling.settled(stay)
        pools = self.row_within[self.n_states + self._pooling.pools]
        n_pooled = self.n_states if self._uses_pools else 0
        states = (rows[rows < n_pooled] for rows in self._rows)
        return [Exchange(pools[own], sent[own], kept[own], taken[own]) for own in states]

    @contextmanager
    def mapper(self, n_jobs: int | None) -> Iterator[Callable[..., Iterator[Any]]]:
        """A `map` over threads that stay alive, as a sweep's tasks are too short to start any."""
        if len(self.spans) > len(self.stages):
            with ThreadPool(n_jobs) as pool:
                yield pool.map
        else:
            yield map


def _dealt_rows(steps: PooledSteps, n_parts: int) -> list[np.ndarray]:
    """The rows of each part. Pools are dealt out by their size, which makes the parts equal."""
    n, lengths = steps.n_states, np.diff(steps.matrix.indptr)
    sizes = np.bincount(steps.pools, lengths[:n], steps.n_pools) + lengths[n:]
    part_of = np.empty(steps.n_pools, dtype=np.min_scalar_type(n_parts))
    part_of[np.argsort(_short(sizes), kind="stable")] = np.arange(steps.n_pools) % n_parts
    parts = np.append(part_of[steps.pools], part_of if steps.uses_pools else part_of[:0])
    # The rows of one layer read the same scores, which stay in the cache. Rows of one length, read
    # in turn, spare the processor its mispredicted branches.
    layers = _short(np.arange(len(parts)) // max(steps.n_pools, 1))
    layers[n:] = np.iinfo(layers.dtype).max
    order = np.lexsort((_short(lengths[: len(parts)]), layers, parts))
    return np.split(order, np.bincount(parts, minlength=n_parts).cumsum()[:-1])


def _short(counts: np.ndarray) -> np.ndarray:
    """Numbers of 16 bits are sorted in linear time."""
    return counts.clip(max=2**16 - 2).astype(np.uint16)
