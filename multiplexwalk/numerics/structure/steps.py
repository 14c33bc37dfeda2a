"""Breadth-first search from 64 starts at once, each in one bit of a number for each node."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

BITS = 64


def spreading(
    incoming: sparse.csr_array, starts: np.ndarray, searches: np.ndarray
) -> Iterator[np.ndarray]:
    """The searches that have reached each node after 0, 1, 2, ... steps, until none goes further.

    Search `searches[i]` begins at node `starts[i]`. Row j of `incoming` has the edges into j.
    """
    reached = np.zeros(incoming.shape[0], dtype=np.uint64)
    np.bitwise_or.at(reached, starts, bits(searches))
    linked = np.flatnonzero(np.diff(incoming.indptr))
    sources, firsts = incoming.indices.astype(np.intp, copy=False), incoming.indptr[linked]
    while True:
        yield reached
        before, reached = reached, reached.copy()
        reached[linked] |= np.bitwise_or.reduceat(before.take(sources), firsts)
        if np.array_equal(reached, before):
            return


def bits(searches: np.ndarray) -> np.ndarray:
    return np.uint64(1) << searches.astype(np.uint64)
