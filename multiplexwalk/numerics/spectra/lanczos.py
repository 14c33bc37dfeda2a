"""Lanczos quadrature: a few products tell how a symmetric matrix's eigenvalues are spread."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from multiplexwalk.numerics.sparse import divide


class Quadrature(NamedTuple):
    """A row for each random probe: ascending `values`, and the share of the spectrum at each.

    Some eigenvalue lies within its `errors` of each value.
    """

    values: np.ndarray
    shares: np.ndarray
    errors: np.ndarray


def quadrature(
    multiply: Callable[[np.ndarray], np.ndarray], probes: np.ndarray, n_steps: int
) -> Quadrature:
    """From the columns of `probes`, which have unit length and are used up."""
    vector, before, below = probes, np.zeros_like(probes), np.zeros_like(probes[0])
    tridiagonals = np.zeros((len(below), n_steps + 1, n_steps))
    for step in range(n_steps):
        following = multiply(vector)
        following -= np.multiply(before, below, out=before)
        on_diagonal = np.einsum("ij,ij->j", following, vector)
        following -= np.multiply(vector, on_diagonal, out=before)
        below = np.sqrt(np.einsum("ij,ij->j", following, following))
        tridiagonals[:, step, step], tridiagonals[:, step + 1, step] = on_diagonal, below
        following *= divide(1.0, below)
        vector, before = following, vector
    values, vectors = np.linalg.eigh(tridiagonals[:, :-1])
    return Quadrature(values, vectors[:, 0] ** 2, abs(vectors[:, -1]) * below[:, None])
