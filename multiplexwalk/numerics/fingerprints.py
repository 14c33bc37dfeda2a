"""Pseudo-random numbers for a graph's nodes that follow from its edges, not from names or order."""

import numpy as np
import pandas as pd
from scipy import sparse

_ROUNDS = 3


def fingerprints(edges: sparse.csr_array, start: np.ndarray | None = None) -> np.ndarray:
    """Weisfeiler and Leman's colours. Nodes differ unless their surroundings are alike."""
    colors = np.zeros(edges.shape[0], dtype=np.uint64) if start is None else start
    for _ in range(_ROUNDS):
        # Sums of whole numbers wrap around, and are the same in any order.
        sums = np.append(np.uint64(0), (colors + np.uint64(1))[edges.indices].cumsum())
        colors = pd.util.hash_array(np.diff(sums[edges.indptr]) + np.uint64(31) * colors)
    return colors
