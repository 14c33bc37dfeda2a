"""Fusion by cross-diffusion: SNF (Wang et al. 2014), RSNF and R²SNF (Liu et al. 2021)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from multiplexwalk.checks import require_choice, require_count, require_share
from multiplexwalk.fusion.common import (
    Layers,
    as_multiplex,
    fused_layer,
    in_name_order,
    require_complete,
    require_dense,
)
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics.dense import add_transpose, invert
from multiplexwalk.numerics.sparse import from_rows, normalize_rows, to_dense
from multiplexwalk.numerics.top_k import smallest
from multiplexwalk.numerics.walks import divergences
from multiplexwalk.numerics.walks.cross_diffusion import cross_diffuse, half_normalized
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import limit_threads

DIVERGENCES = {"kl": divergences.kullback_leibler, "js": divergences.jensen_shannon}


def snf(
    layers: Layers, *, n_neighbors: int = 20, n_steps: int = 20, n_jobs: int | None = None
) -> Layer:
    """Fuse by similarity network fusion (SNF), as SNFtool computes it.

    At each step, each layer takes the mean of the others and spreads it over its own strongest
    links.

    Parameters
    ----------
    layers
        A `Multiplex`, or a mapping of names to layers, with every sample in every layer. `run`
        builds those that SNFtool would.
    n_neighbors
        How many of each sample's strongest links the spreading follows (K).
    n_steps
        The number of steps.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer
        The fused network, with the settings in its `info`.

    References
    ----------
    Wang et al. (2014).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> multiplex = mw.Multiplex.from_features(cohort, n_neighbors=None, kernel="snftool")
    >>> mw.cluster(mw.fusion.snf(multiplex, n_neighbors=10)).sizes.tolist()
    [20, 20, 20]
    """
    return _fuse("snf", layers, to_dense, n_neighbors, n_steps, n_jobs, {})


def rsnf(
    layers: Layers,
    *,
    restart: float = 0.7,
    n_neighbors: int = 20,
    n_steps: int = 20,
    n_jobs: int | None = None,
) -> Layer:
    """Fuse by SNF that starts from each layer's walks with restart, not its kernel (RSNF).

    Parameters
    ----------
    layers
        As in `snf`.
    restart
        The chance that a walk returns to its starting sample at each step, in (0, 1].
    n_neighbors, n_steps, n_jobs
        As in `snf`. The strongest links are those of the walks.

    Returns
    -------
    Layer
        The fused network, with the settings in its `info`.

    References
    ----------
    After Liu et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> multiplex = mw.Multiplex.from_features(cohort, n_neighbors=None, kernel="snftool")
    >>> mw.cluster(mw.fusion.rsnf(multiplex, n_steps=5)).sizes.tolist()
    [20, 20, 20]
    """
    require_share("restart", restart, allow_zero=False)

    def start(adjacency: sparse.csr_array) -> np.ndarray:
        return add_transpose(_walk_profiles(adjacency, restart))

    return _fuse("rsnf", layers, start, n_neighbors, n_steps, n_jobs, {"restart": float(restart)})


def r2snf(
    layers: Layers,
    *,
    restart: float = 0.7,
    divergence: str = "kl",
    n_neighbors: int = 20,
    n_steps: int = 20,
    n_jobs: int | None = None,
) -> Layer:
    """Fuse by SNF that starts from how alike two samples' walks are, by relative entropy (R²SNF).

    Parameters
    ----------
    layers
        As in `snf`.
    restart
        The chance that a walk returns to its starting sample at each step, in (0, 1].
    divergence
        How two walks are compared: "kl" (Kullback-Leibler, the paper's) or "js" (Jensen-Shannon,
        much slower).
    n_neighbors, n_steps, n_jobs
        As in `snf`.

    Returns
    -------
    Layer
        The fused network, with the settings in its `info`.

    References
    ----------
    After Liu et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> multiplex = mw.Multiplex.from_features(cohort, n_neighbors=None, kernel="snftool")
    >>> mw.cluster(mw.fusion.r2snf(multiplex)).sizes.tolist()
    [20, 20, 20]
    """
    require_share("restart", restart, allow_zero=False)
    require_choice("divergence", divergence, DIVERGENCES)

    def start(adjacency: sparse.csr_array) -> np.ndarray:
        unlike = DIVERGENCES[divergence](_walk_profiles(adjacency, restart), n_jobs)
        # Walks that never meet are infinitely unlike, and get the similarity 0.
        unlike /= unlike.max(where=np.isfinite(unlike), initial=0) or 1
        return np.maximum(1 - unlike, 0, out=unlike)

    info = {"restart": float(restart), "divergence": divergence}
    return _fuse("r2snf", layers, start, n_neighbors, n_steps, n_jobs, info)


@working("Fusing")
def _fuse(
    method: str,
    layers: Layers,
    start: Callable[[sparse.csr_array], np.ndarray],
    n_neighbors: int,
    n_steps: int,
    n_jobs: int | None,
    info: dict[str, Any],
) -> Layer:
    require_count("n_neighbors", n_neighbors)
    require_count("n_steps", n_steps, minimum=0)
    multiplex = as_multiplex(layers)
    require_complete(multiplex, method)
    require_dense(multiplex, 2 * len(multiplex) + 4, method)
    adjacencies, order = in_name_order(multiplex)
    states, spreads = [], []
    with limit_threads(n_jobs, n_rows=len(multiplex.nodes)):
        for adjacency in adjacencies:
            kernel = half_normalized(start(adjacency))
            columns = np.sort(smallest(-kernel, min(n_neighbors, len(kernel))), axis=1)
            strengths = np.take_along_axis(kernel, columns, axis=1)
            spreads.append(normalize_rows(from_rows(columns, strengths, len(kernel))))
            states.append(kernel)
        fused = cross_diffuse(states, spreads, n_steps, n_jobs)
    info = info | {"n_neighbors": int(n_neighbors), "n_steps": int(n_steps)}
    return fused_layer(method, fused, multiplex, info, order=order)


def _walk_profiles(adjacency: sparse.csr_array, restart: float) -> np.ndarray:
    """Row i is where a walk with restart from i ends, in this layer alone."""
    system = to_dense(adjacency)
    sums = system.sum(axis=1)
    system /= np.where(sums > 0, sums, 1)[:, None]
    system *= restart - 1
    system.flat[:: len(system) + 1] += np.where(sums > 0, 1, restart)
    profiles = invert(system)
    profiles *= restart
    return np.maximum(profiles, 0, out=profiles)
