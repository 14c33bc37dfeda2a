"""Local walks: each start spreads only as far as its mass is worth following."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import diagonal, entry_rows, from_rows, keep_entries
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.threads import run_threads, spans

_BLOCK = 4096
# Each product of a block also passes over all the states, so there must be few blocks.
_MOST_BLOCKS = 20
# Without a restart to speak of, mass would circle in a small group for ever.
_MAX_ROUNDS = 20


class ForwardPush:
    """Walks on L copies of n nodes, state s being node s mod n.

    `steps` holds the moves between different nodes. Those among a node's own copies are summed
    exactly, so a round of pushes is one real step. They are given as L x n arrays: a copy keeps the
    walker with `staying`, and passes it to another with its `leaving` times that one's `entering`.
    """

    def __init__(
        self,
        steps: sparse.csr_array,
        staying: np.ndarray,
        leaving: np.ndarray,
        entering: np.ndarray,
        restart: float,
    ) -> None:
        onward, (n_copies, n) = 1 - restart, staying.shape
        # A diagonal plus a product of rank one is inverted by Sherman and Morrison's formula.
        kept = 1 / (1 - onward * (staying - leaving * entering))
        gathered = onward * kept * leaving
        gathered /= 1 - (entering * gathered).sum(axis=0)
        nodes = np.tile(np.arange(n), n_copies)[:, None]
        self._kept = diagonal(kept.ravel())
        self._gather = from_rows(nodes, gathered.reshape(-1, 1), n)
        self._spread = from_rows(nodes, (kept * entering).reshape(-1, 1), n).T.tocsr()
        self._steps, self._restart = steps, restart

    def ends(
        self,
        starts: sparse.csr_array,
        readout: sparse.csr_array,
        *,
        threshold: float,
        max_entries: int,
        tie_rank: np.ndarray,
        n_jobs: int | None,
    ) -> list[sparse.csr_array]:
        """A lower bound on `scores @ readout` in bands, with each row's `max_entries` largest.

        Mass that arrives somewhere in less than `threshold` of its start takes no further step.
        """
        settle = self._restart * (self._kept @ readout + self._gather @ (self._spread @ readout))

        def walk(block: slice) -> sparse.csr_array:
            moving = starts[block]
            smallest = threshold * moving.sum(axis=1)
            ended = _sorted(moving @ settle)
            for _ in range(_MAX_ROUNDS):
                if not moving.nnz:
                    break
                visits = moving @ self._kept + moving @ self._gather @ self._spread
                arrivals = ((1 - self._restart) * visits) @ self._steps
                ended = ended + _sorted(arrivals @ settle)
                moving = keep_entries(arrivals, arrivals.data > smallest[entry_rows(arrivals)])
            return strongest(ended, max_entries, tie_rank)

        n_starts = starts.shape[0]
        size = min(max(_BLOCK, n_starts // _MOST_BLOCKS), -(-n_starts // 2))
        # A fine threshold spreads each start widely, so fewer are held at once.
        size = int(size * min(1, 200 * threshold))
        blocks = spans(n_starts, size)
        return list(with_progress(run_threads(walk, blocks, n_jobs=n_jobs), "Walks", len(blocks)))


def _sorted(matrix: sparse.csr_array) -> sparse.csr_array:
    """Sums of matrices in this form are quick, and in this form too."""
    matrix.sort_indices()
    return matrix
