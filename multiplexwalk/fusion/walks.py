"""Fusion by a walk with restart on the multiplex: RWRF and RWRNF (Wen et al. 2021)."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import reduce
from itertools import product
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from multiplexwalk.checks import require_choice, require_share
from multiplexwalk.fusion.closed_form import closed_form
from multiplexwalk.fusion.common import (
    Layers,
    as_multiplex,
    fused_layer,
    require_dense,
    weight_vector,
)
from multiplexwalk.fusion.transition import FusionTransition, SeedGroup, fusion_transition
from multiplexwalk.graphs.coupling import IdentityCoupling, NeighborCoupling
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.names import name_rank
from multiplexwalk.numerics.walks.solver import RestartSolver
from multiplexwalk.runtime.progress import with_progress, working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import limit_threads, spans

ROUTES = ("auto", "closed_form", "iterative", "sparse")
# The papers' methods stay exact for as long as a dense result is of practical use.
_PAPERS_EXACT_UP_TO = 10_000
# Inverting beats iterating until n^2 (L + 1) times the restart is this many times the edges.
_INVERSE_ADVANTAGE = 85
_SEED_BLOCK = 512
_MAX_LINKS = 100
# The sparse route follows mass down to this share of a walk, times the restart squared.
_PUSH_THRESHOLD = 0.015
# A finer threshold would reach far more samples than the links that are kept.
_FINEST_THRESHOLD = 0.002
# "auto" gives up a sparse result that lacks more than this share of the walks' mass.
_MOST_DROPPED = 0.1


def rwrf(
    layers: Layers,
    *,
    restart: float = 0.7,
    stay: float | None = None,
    layer_weights: Mapping[str, float] | None = None,
    route: str = "auto",
    n_jobs: int | None = None,
) -> Layer:
    """Fuse by a walk that switches only between a sample's own copies (RWRF).

    Two samples are linked by how often the walks from each visit the other. Samples may lack
    layers, and the multiplex's own coupling is not used.

    Parameters
    ----------
    layers
        A `Multiplex` of samples, or a mapping of names to layers. `run` builds the paper's.
    restart
        The chance of returning to the starting sample at each step (γ), in (0, 1].
    stay
        The chance of stepping within the current layer (λ). None is that layer's share of the
        weights.
    layer_weights
        Weights by name, where a layer that is not named weighs 1. None weighs all equally.
    route
        "closed_form" and "iterative" are exact. "sparse" keeps each sample's strongest links, and
        `info["dropped_mass"]` is the share of the walks that it leaves out. "auto" takes the
        cheaper exact route, or "sparse" for sparse layers of over 10,000 samples.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Layer
        The fused network, with the settings in its `info`.

    References
    ----------
    Wen et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> fused = mw.fusion.rwrf(mw.Multiplex.from_features(cohort), layer_weights={"layer1": 3})
    >>> fused.info["layer_weights"]
    {'layer1': 0.75, 'layer2': 0.25}
    >>> mw.cluster(fused).sizes.tolist()
    [20, 20, 20]
    """
    multiplex = as_multiplex(layers, IdentityCoupling())
    options: dict[str, Any] = {"restart": restart, "stay": stay, "route": route, "n_jobs": n_jobs}
    return walk_fusion("rwrf", multiplex, weight_vector(multiplex, layer_weights), **options)


def rwrnf(
    layers: Layers,
    *,
    restart: float = 0.7,
    n_neighbors: int | None = None,
    seed_share: float = 0.9,
    mirror_weight: float | None = None,
    stay: float | None = None,
    layer_weights: Mapping[str, float] | None = None,
    route: str = "auto",
    n_jobs: int | None = None,
) -> Layer:
    """Fuse by a walk that also switches to the copies of a sample's neighbours (RWRNF).

    Parameters
    ----------
    layers, restart
        As in `rwrf`.
    n_neighbors
        How many of a sample's neighbours a switch can reach (m). None follows the multiplex's own
        `NeighborCoupling`, and is 10 if it has none.
    seed_share
        The share of a walk that starts on the sample itself (α). The rest starts in the other
        layers.
    mirror_weight
        The share of a switch that goes to the sample's own copy (β). None follows the multiplex's
        own `NeighborCoupling`, and is 0.9 if it has none.
    stay, layer_weights, route, n_jobs
        As in `rwrf`.

    Returns
    -------
    Layer
        The fused network, with the settings in its `info`.

    References
    ----------
    Wen et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> multiplex = mw.Multiplex.from_features(cohort, coupling=mw.NeighborCoupling(5))
    >>> fused = mw.fusion.rwrnf(multiplex)
    >>> fused.info["n_neighbors"]
    5
    >>> mw.cluster(fused).sizes.tolist()
    [20, 20, 20]
    """
    own = getattr(layers, "coupling", None)
    usual = own if isinstance(own, NeighborCoupling) else NeighborCoupling()
    coupling = NeighborCoupling(
        usual.n_neighbors if n_neighbors is None else n_neighbors,
        usual.mirror_weight if mirror_weight is None else mirror_weight,
    )
    multiplex = as_multiplex(layers, coupling)
    options: dict[str, Any] = {"restart": restart, "stay": stay, "route": route, "n_jobs": n_jobs}
    weights = weight_vector(multiplex, layer_weights)
    return walk_fusion("rwrnf", multiplex, weights, seed_share=seed_share, **options)


@working("Fusing")
def walk_fusion(
    method: str,
    multiplex: Multiplex,
    weights: np.ndarray,
    *,
    restart: float,
    stay: float | None,
    route: str,
    n_jobs: int | None,
    seed_share: float | None = None,
    exact_up_to: int = _PAPERS_EXACT_UP_TO,
    node_weights: np.ndarray | None = None,
) -> Layer:
    """The routine behind every walk fusion. `node_weights` scale both ends of each fused edge."""
    require_share("restart", restart, allow_zero=False)
    require_choice("route", route, ROUTES)
    info: dict[str, Any] = {"restart": float(restart), **asdict(multiplex.coupling)}
    for name, chance in (("stay", stay), ("seed_share", seed_share)):
        if chance is not None:
            require_share(name, chance)
            info[name] = float(chance)
    n, is_auto = len(multiplex.nodes), route == "auto"
    walk = fusion_transition(multiplex, weights, stay=stay, seed_share=seed_share)
    ends: np.ndarray | sparse.csr_array
    with limit_threads(n_jobs, n_rows=n):
        if route == "sparse" or (is_auto and n > exact_up_to and _fill(multiplex) <= 1 / 4):
            ends, dropped = _push(walk, restart, name_rank(multiplex.nodes), n_jobs)
            if not is_auto or dropped <= _MOST_DROPPED or n > _PAPERS_EXACT_UP_TO:
                route, info["dropped_mass"] = "sparse", dropped
        if route == "auto":
            route = _cheaper_exact_route(multiplex, restart)
        if route == "closed_form":
            require_dense(
                multiplex, 6 if walk.one_seed else 2 * len(multiplex) + 5, f"the {route} route"
            )
            ends = closed_form(walk, restart)
        elif route == "iterative":
            require_dense(multiplex, 2, f"the {route} route")
            ends = _iterate(walk, restart, n_jobs)
    del walk
    if is_auto and info.get("dropped_mass", 0) > _MOST_DROPPED:
        warn(
            f"with a restart of {restart:g} the walks spread far, and the sparse network of {n:,} "
            f"samples lacks {info['dropped_mass']:.0%} of their mass. Raise restart, or set "
            "route='iterative' for the exact, dense network."
        )
    info |= {"route": route, "layer_weights": dict(zip(multiplex, weights.tolist(), strict=True))}
    return fused_layer(method, ends, multiplex, info, node_weights=node_weights)


def _fill(multiplex: Multiplex) -> float:
    """The share of all pairs that a layer links, on average."""
    n_entries = sum(layer.adjacency.nnz for layer in multiplex.values())
    return n_entries / (len(multiplex) * len(multiplex.nodes) ** 2)


def _cheaper_exact_route(multiplex: Multiplex, restart: float) -> str:
    # The sweeps of an iteration grow as the restart falls, and an inverse costs the same.
    advantage = _INVERSE_ADVANTAGE / restart * len(multiplex) / (len(multiplex) + 1)
    is_inverse_cheaper = len(multiplex.nodes) <= 1000 or advantage * _fill(multiplex) > 1
    return "closed_form" if is_inverse_cheaper else "iterative"


def _iterate(walk: FusionTransition, restart: float, n_jobs: int | None) -> np.ndarray:
    n, groups = walk.n_nodes, walk.seed_groups()
    solver = RestartSolver(walk.transition(), n_jobs=n_jobs)
    ends = np.zeros((n, n))
    tasks = list(product(groups, spans(n, _SEED_BLOCK)))
    for group, block in with_progress(tasks, "Walks"):
        starts = group.starts[block]
        solution = solver.solve(starts, restart, n_jobs=n_jobs, job_size=n * len(groups))
        ends[block] += group.by_node(solution.scores)
    return ends


def _push(
    walk: FusionTransition, restart: float, tie_rank: np.ndarray, n_jobs: int | None
) -> tuple[sparse.csr_array, float]:
    """Each sample's strongest links, and the share of the exact matrix's sum that they miss."""
    groups = walk.seed_groups()
    exact_sum, solver = _exact_sum(walk, groups, restart), walk.forward_push(restart)
    threshold = max(_PUSH_THRESHOLD * restart**2, _FINEST_THRESHOLD)
    parts = [
        solver.ends(
            *group, threshold=threshold, max_entries=_MAX_LINKS, tie_rank=tie_rank, n_jobs=n_jobs
        )
        for group in groups
    ]
    del solver
    ends = reduce(add, (sparse.vstack(bands, "csr") for bands in parts))
    return ends, max(0.0, float(1 - ends.data.sum() / exact_sum))


def _exact_sum(walk: FusionTransition, groups: list[SeedGroup], restart: float) -> float:
    if walk.one_seed:
        return walk.n_nodes / len(walk.layers)
    # The walk is linear in its start, so one walk from all of a group's seeds gives their total.
    together = np.array([starts.sum(axis=0) for starts, _ in groups])
    scores = RestartSolver(walk.transition()).solve(together, restart, tolerance=1e-6).scores
    return sum(float(group.by_node(row).sum()) for row, group in zip(scores, groups, strict=True))
