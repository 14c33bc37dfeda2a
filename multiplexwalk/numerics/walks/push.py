"""Local walks: each start spreads only as far as its mass is worth following."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import by_row, from_rows, keep_entries, scale_columns
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import run_threads, spans

_BLOCK = 4096
# Each product of a block also passes over all the states, so there must be few blocks.
_MOST_BLOCKS = 20
# Without a restart to speak of, mass would circle in a small group for ever.
_MAX_ROUNDS = 20


class ForwardPush:
    """Walks on L copies of n nodes, state s being node s mod n.

    `steps` holds the moves between different nodes. Those among a node's own copies, its
    `switches` and `loops`, are summed exactly, so a round of pushes is one real step.
    """

    def __init__(
        self, steps: sparse.csr_array, switches: PooledSteps, loops: np.ndarray, restart: float
    ) -> None:
        self._steps, self._restart, self._n_nodes = steps, restart, switches.n_pools
        sent, self._kept, taken = switches.settled(1 - restart, loops)
        self._gather, spread = (
            from_rows(switches.pools[:, None], own[:, None], self._n_nodes) for own in (sent, taken)
        )
        self._spread = spread.T.tocsr()

    def ends(
        self,
        starts: sparse.csr_array,
        readout: np.ndarray,
        *,
        threshold: float,
        max_entries: int,
        tie_rank: np.ndarray,
        n_jobs: int | None,
    ) -> list[sparse.csr_array]:
        """In bands, lower bounds on each start's `max_entries` largest visits to nodes.

        `readout` weighs the layers. Mass that arrives somewhere in less than `threshold` of its
        start takes no further step.
        """
        n, counted = self._n_nodes, self._restart * readout.repeat(self._n_nodes)
        worth = self._kept * counted + self._gather @ (self._spread @ counted)

        def ending(mass: sparse.csr_array) -> sparse.csr_array:
            entries = mass.data * worth.take(mass.indices), mass.indices % n, mass.indptr.copy()
            by_node = sparse.csr_array(entries, shape=(mass.shape[0], n))
            by_node.sum_duplicates()
            return by_node

        def walk(block: slice) -> sparse.csr_array:
            moving = starts[block]
            smallest, ended = threshold * moving.sum(axis=1), ending(moving)
            for _ in range(_MAX_ROUNDS):
                if not moving.nnz:
                    break
                visits = scale_columns(moving, self._kept) + moving @ self._gather @ self._spread
                arrivals = ((1 - self._restart) * visits) @ self._steps
                ended = ended + ending(arrivals)
                moving = keep_entries(arrivals, arrivals.data > by_row(arrivals, smallest))
            return strongest(ended, max_entries, tie_rank)

        n_starts = starts.shape[0]
        size = min(max(_BLOCK, n_starts // _MOST_BLOCKS), -(-n_starts // 2))
        # A fine threshold spreads each start widely, so fewer are held at once.
        size = int(size * min(1, 200 * threshold))
        blocks = spans(n_starts, size)
        return list(with_progress(run_threads(walk, blocks, n_jobs=n_jobs), "Walks", len(blocks)))
