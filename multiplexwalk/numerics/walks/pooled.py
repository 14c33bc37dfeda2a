"""Weighted steps between states, of which those between the copies of a node are a rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import (
    block_diagonal,
    entry_rows,
    from_rows,
    index_type,
    keep_entries,
    scale_rows,
    with_data,
)

if TYPE_CHECKING:
    from scipy.sparse.linalg import LinearOperator


class Changes(NamedTuple):
    """How the steps of single walks differ from the `PooledSteps` that they all share.

    Each field has a row for each walk. The rows of the matrix in `cleared` are emptied, and then
    `added` is added, in which entry (row, source) has the column `row * n_states + source`. The
    states in `stuck` have become dead ends. Nothing is subtracted, so what no step reaches stays 0.
    """

    cleared: sparse.csr_array
    added: sparse.csr_array
    stuck: sparse.csr_array

    def of(self, walks: slice) -> "Changes":
        return Changes(*(field[walks] for field in self))


@dataclass(frozen=True, eq=False)
class PooledSteps:
    """Steps in a size that is linear in the layers. The states of one node share a pool.

    `matrix` has a column for each state, and a row for each state and then for each pool, which
    holds the steps into it. State s also sends `leaving[s]` to its own pool, `pools[s]`. State t
    takes `entering[t]` of all that reaches its pool, except of what it has sent there itself.
    """

    matrix: sparse.csr_array
    pools: np.ndarray
    leaving: np.ndarray
    entering: np.ndarray

    @classmethod
    def plain(cls, incoming: sparse.csr_array) -> Self:
        """From a square matrix whose row j holds the steps into j."""
        n = incoming.shape[0]
        indptr = np.pad(incoming.indptr, (0, n), "edge")
        matrix = sparse.csr_array((incoming.data, incoming.indices, indptr), shape=(2 * n, n))
        return cls(matrix, np.arange(n), np.zeros(n), np.ones(n))

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        arrivals = block_diagonal([part.arrivals for part in parts])
        firsts = np.cumsum([0, *(part.n_pools for part in parts[:-1])])
        return cls(
            block_diagonal([part.direct for part in parts], below=arrivals),
            np.concatenate([part.pools + first for part, first in zip(parts, firsts, strict=True)]),
            np.concatenate([part.leaving for part in parts]),
            np.concatenate([part.entering for part in parts]),
        )

    @property
    def n_states(self) -> int:
        return self.matrix.shape[1]

    @property
    def n_pools(self) -> int:
        return self.matrix.shape[0] - self.n_states

    @property
    def direct(self) -> sparse.csr_array:
        return self.matrix[: self.n_states]

    @property
    def arrivals(self) -> sparse.csr_array:
        return self.matrix[self.n_states :]

    @cached_property
    def uses_pools(self) -> bool:
        return bool(self.matrix.indptr[self.n_states] < self.matrix.nnz or self.leaving.any())

    @cached_property
    def handouts(self) -> sparse.csr_array:
        """States by pools."""
        return from_rows(self.pools[:, None], self.entering[:, None], self.n_pools)

    @cached_property
    def chiefs(self) -> np.ndarray:
        """For each pool, a state that takes the most from it."""
        most, chiefs = np.zeros(self.n_pools), np.zeros(self.n_pools, dtype=int)
        np.maximum.at(most, self.pools, self.entering)
        states = np.flatnonzero(self.entering == most[self.pools])
        np.maximum.at(chiefs, self.pools[states], states)
        return chiefs

    def of_others(self, values: np.ndarray) -> np.ndarray:
        """For each state, the sum over the others in its pool, however large its chief's value."""
        others = values.copy()
        others[self.chiefs] = 0
        rest = np.bincount(self.pools, others, self.n_pools)
        others = (rest + values[self.chiefs])[self.pools] - values
        others[self.chiefs] = rest
        return others

    def settled(self, stay: float, loops: np.ndarray | float = 0.0) -> tuple[np.ndarray, ...]:
        """The steps within pools and along `loops`, each taken with the chance `stay`, summed up.

        Returns `sent`, `kept` and `taken`. What reaches a state adds `sent` of it to its pool, and
        the state's visits are then `kept` of what reached it and `taken` of its pool.
        """
        kept = 1 / (1 + stay * (self.leaving * self.entering - loops))
        sent = stay * self.leaving * kept
        # One less the share of a pool that comes back to it. The chief's term may be nearly one.
        escaping = (kept * (1 - stay * loops) - self.of_others(sent * self.entering))[self.chiefs]
        return sent, kept, kept * self.entering / escaping[self.pools]

    def sums(self) -> np.ndarray:
        """The weight of all the steps from each state."""
        taken = np.bincount(self.pools, self.entering, self.n_pools)
        sums = np.append(np.ones(self.n_states), taken) @ self.matrix
        return sums + self.leaving * self.of_others(self.entering)

    def divided(self, divisors: np.ndarray | float) -> Self:
        """With the steps from each state divided by its divisor, unless that is 0."""
        by = np.where(divisors > 0, divisors, 1)
        data = self.matrix.data / (by.take(self.matrix.indices) if by.ndim else by)
        return replace(self, matrix=with_data(self.matrix, data), leaving=self.leaving / by)

    def without(self, is_unused: np.ndarray) -> Self:
        """Less some states, to and from which no step leads."""
        kept, matrix = np.flatnonzero(~is_unused), self.matrix
        if len(kept) == self.n_states:
            return self
        numbers = np.cumsum(~is_unused, dtype=matrix.indices.dtype) - 1
        indptr = np.append(matrix.indptr[kept], matrix.indptr[self.n_states :])
        shape = len(indptr) - 1, len(kept)
        smaller = sparse.csr_array((matrix.data, numbers.take(matrix.indices), indptr), shape=shape)
        return type(self)(smaller, self.pools[kept], self.leaving[kept], self.entering[kept])

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        """What reaches each state in one step from these values."""
        reached, pooled = np.split(self.matrix @ values, [self.n_states])
        if self.uses_pools:
            reached += self.entering * (pooled[self.pools] + self.of_others(self.leaving * values))
        return reached

    def switches(self, states: np.ndarray) -> sparse.csr_array:
        """`states` by states: their steps to the others in their pools, written out."""
        steps = scale_rows(self.members[self.pools[states]], self.leaving[states])
        return keep_entries(steps, steps.indices != states[entry_rows(steps)])

    @cached_property
    def members(self) -> sparse.csr_array:
        """Pools by states. A state that takes nothing has an entry too."""
        return self.handouts.T.tocsr()

    def through_pools(self) -> sparse.csr_array:
        """A square matrix of states and pools, with the same walks, and no way back to a chief.

        A state that is not a chief does get back `leaving * entering` through its pool.
        """
        n, sent = self.n_states, self.leaving.copy()
        sent[self.chiefs] = 0
        own = self.switches(self.chiefs).tocoo()
        states, pools = np.arange(n), n + self.pools
        size = self.matrix.shape[0]
        rows = np.concatenate([own.col, pools, states], dtype=index_type(size))
        sources = np.concatenate([self.chiefs[own.row], states, pools], dtype=rows.dtype)
        chances = np.concatenate([own.data, sent, self.entering])
        edges = self.matrix.data, self.matrix.indices, self.matrix.indptr
        switches = sparse.csr_array((chances, (rows, sources)), shape=(size, size))
        return sparse.csr_array(edges, shape=switches.shape) + switches

    def operator(self, apply: Callable[[np.ndarray], np.ndarray]) -> "LinearOperator":
        """A linear function of the states' values, for SciPy's solvers."""
        from scipy.sparse.linalg import LinearOperator

        return LinearOperator((self.n_states,) * 2, apply, dtype=float)

    def changed(self, changes: Changes) -> Self:
        """With the changes of one walk."""
        is_kept = changes.cleared.toarray()[0] == 0
        places = np.divmod(changes.added.indices, self.n_states)
        added = sparse.csr_array((changes.added.data, places), shape=self.matrix.shape)
        return replace(self, matrix=scale_rows(self.matrix, is_kept) + added)
