"""The von Neumann entropy of a graph: that of the spectrum of its Laplacian, scaled to sum to 1."""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import entr

from multiplexwalk.numerics.products import sparse_product
from multiplexwalk.numerics.sparse import diagonal
from multiplexwalk.numerics.spectra.lanczos import quadrature

# Up to this many nodes, every eigenvalue is computed.
EXACT_NODES = 1000
_PROBES = 16
_LANCZOS_STEPS = 30


def entropy(links: sparse.csr_array) -> float:
    """In bits, of a symmetric matrix without loops.

    A large graph's is estimated by stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017). All
    graphs of one size get the same probes, so that most of the error cancels in a difference.
    """
    n, strengths = links.shape[0], links.sum(axis=1)
    density = sparse.csr_array((diagonal(strengths) - links) / strengths.sum())
    if n <= EXACT_NODES:
        return float(_bits(np.linalg.eigvalsh(density.toarray())).sum())
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (n, _PROBES))
    spectrum = quadrature(partial(sparse_product, density), probes / n**0.5, _LANCZOS_STEPS)
    return float(n * (spectrum.shares * _bits(spectrum.values)).sum(axis=1).mean())


def _bits(shares: np.ndarray) -> np.ndarray:
    return entr(np.maximum(shares, 0)) / np.log(2)
