"""The triangles at each node."""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.numerics.sparse import entry_rows, keep_entries


def closed_walks(links: sparse.csr_array) -> np.ndarray:
    """The diagonal of the cube of a symmetric matrix without loops."""
    # With each edge leading to its busier end, no hub's neighbours are ever paired up.
    rank = np.diff(links.indptr).argsort(kind="stable").argsort().astype(links.indices.dtype)
    upward = keep_entries(links, rank[entry_rows(links)] < rank[links.indices])
    return 2 * _triangles(upward.indptr, upward.indices.astype(np.uint32), upward.data)


@compiled
def _triangles(indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    n = len(indptr) - 1
    totals, from_first, closing = np.zeros(n), np.zeros(n), np.zeros(n)
    for first in range(n):
        for edge in range(indptr[first], indptr[first + 1]):
            from_first[indices[edge]], closing[indices[edge]] = weights[edge], 0.0
        for edge in range(indptr[first], indptr[first + 1]):
            second, onward = indices[edge], 0.0
            for last in range(indptr[second], indptr[second + 1]):
                third = indices[last]
                onward += weights[last] * from_first[third]
                closing[third] += weights[edge] * weights[last]
            totals[first] += weights[edge] * onward
            totals[second] += weights[edge] * onward
        for edge in range(indptr[first], indptr[first + 1]):
            totals[indices[edge]] += weights[edge] * closing[indices[edge]]
            from_first[indices[edge]] = 0.0
    return totals
