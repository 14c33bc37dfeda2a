"""How near two sets of genes lie, in steps along a network's edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError, about
from multiplexwalk.graphs.network import Network
from multiplexwalk.names import Names
from multiplexwalk.numerics.sparse import entry_rows, keep_entries
from multiplexwalk.numerics.structure.steps import BITS, bits, spreading
from multiplexwalk.ranking.draws import degree_bins, draw_sets
from multiplexwalk.ranking.seeds import one_set
from multiplexwalk.ranking.states import States
from multiplexwalk.ranking.structure import joined_edges, states_of
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import spans

# Following an edge from one start costs what this many do in a search from 64 sets at once.
_FRONT_COST = 8


@dataclass(frozen=True, repr=False, eq=False)
class Proximity(Displayed):
    """How near two sets of nodes lie. `proximity` returns one.

    Attributes
    ----------
    distance
        The mean number of steps from a node of the first set to the nearest of the second.
    separation
        The mean distance to the nearest node of the other set, over both sets, less the mean of the
        same within each set. Below 0, the two overlap in the network. It is NaN if a set has one
        node.
    expected
        The mean `distance` between random sets of like degrees.
    z, pvalue
        The distance against those of the random sets. A negative z is nearer than chance, and the
        p-value is for being so near, with ties counting half.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
    >>> near = mw.proximity(chain, ["A", "B"], ["C", "D"])
    >>> near.distance, near.separation
    (1.5, 0.5)
    """

    distance: float
    separation: float
    expected: float
    z: float
    pvalue: float

    def _headline(self) -> str:
        return (
            f"distance {self.distance:.2f} (by chance {self.expected:.2f}), z {self.z:.2f}, "
            f"p {self.pvalue:.2g}, separation {self.separation:.2f}"
        )


def proximity(
    network: Network,
    first: Names,
    second: Names,
    *,
    n_permutations: int = 1000,
    bin_size: int = 100,
    seed: int = 0,
    skip_unknown: bool = False,
    n_jobs: int | None = None,
) -> Proximity:
    """Measure how near one set of genes lies to another, such as a drug's targets to a disease.

    A step is an edge of any layer, or a link, whatever its weight or direction. Only the largest
    connected part of the network is used, and a warning names the members outside it.

    Parameters
    ----------
    network
        A `Layer`, a `Multiplex` or a `Heterogeneous` network. Dense layers put all genes within
        two steps, so one layer of physical interactions often tells more.
    first, second
        The ids of the two sets. Distances run from the first, such as the targets, to the second.
    n_permutations
        The number of random pairs of sets.
    bin_size, seed
        As in `permutation_test`.
    skip_unknown, n_jobs
        As in `rwr`.

    Returns
    -------
    Proximity
        The `distance` with its `z` and `pvalue`, and the `separation`.

    References
    ----------
    Guney et al. (2016) for the distance; Menche et al. (2015) for the separation.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> study = mw.datasets.simulated_genes()
    >>> mw.proximity(study.genes, study.gene_sets["D01"], study.gene_sets["D21"]).z < -2
    True
    """
    from scipy.sparse.csgraph import connected_components

    require_count("n_permutations", n_permutations, minimum=2)
    require_count("bin_size", bin_size, minimum=2)
    require_count("seed", seed, minimum=0)
    states, edges = states_of(network), joined_edges(network)
    # The edges are symmetric, and the search for strong components spares transposing them.
    components = connected_components(edges, connection="strong")[1]
    sizes = np.bincount(components)[components]
    is_inside = components == components[sizes.argmax()]
    ours, theirs = (
        _members(states, names, title, is_inside, skip_unknown)
        for title, names in (("the first set", first), ("the second set", second))
    )
    bins = degree_bins(states, np.flatnonzero(is_inside), np.diff(edges.indptr), bin_size)
    rng = np.random.default_rng(seed)
    starts, ends = (draw_sets(own, bins, n_permutations, rng) for own in (ours, theirs))

    tasks = [(starts[batch], ends[batch]) for batch in spans(n_permutations, BITS)]
    parts = run_tasks(_mean_distances, edges, tasks, n_jobs=n_jobs, progress="Random sets")
    null = np.concatenate(list(parts))
    there, back = _steps_to_nearest(edges, ours, theirs), _steps_to_nearest(edges, theirs, ours)
    within = (_spread(edges, ours) + _spread(edges, theirs)) / 2
    distance = there.mean()
    as_near = np.count_nonzero(null < distance) + (np.count_nonzero(null == distance) + 1) / 2
    return Proximity(
        distance=float(distance),
        separation=float(np.append(there, back).mean() - within),
        expected=float(null.mean()),
        z=float((distance - null.mean()) / null.std()) if np.ptp(null) else np.nan,
        pvalue=float(as_near / (n_permutations + 1)),
    )


def _mean_distances(
    edges: sparse.csr_array, pairs: tuple[sparse.csr_array, sparse.csr_array]
) -> np.ndarray:
    """From each row of the first sets to that of the second."""
    return _steps_to_nearest(edges, *pairs).reshape(pairs[0].shape[0], -1).mean(axis=1)


def _members(
    states: States, names: Names, title: str, is_inside: np.ndarray, skip_unknown: bool
) -> sparse.csr_array:
    with about(title):
        nodes = one_set(states, names, skip_unknown).weights
        outside: pd.Index = states.index[nodes.indices[~is_inside[nodes.indices]]]
        if len(outside) == nodes.nnz:
            raise InputError(f"no path joins {preview(outside)} to the main part of the network.")
    if len(outside):
        warn(
            f"{title}: left out {counted(len(outside), 'node')} that no path joins to the main "
            f"part of the network: {preview(outside)}."
        )
    return keep_entries(nodes, is_inside[nodes.indices])


def _spread(edges: sparse.csr_array, members: sparse.csr_array) -> float:
    """The mean number of steps from a member to the nearest other one."""
    if members.nnz < 2:
        return np.nan
    each = sparse.eye_array(edges.shape[0], format="csr")[members.indices]
    steps = []
    for batch in spans(members.nnz, BITS):
        own = each[batch]
        steps.append(_steps_to_nearest(edges, own, (members[[0] * own.shape[0]] > 0) - own))
    return float(np.concatenate(steps).mean())


def _steps_to_nearest(
    edges: sparse.csr_array, starts: sparse.csr_array, ends: sparse.csr_array
) -> np.ndarray:
    """For each entry of `starts`, the steps to the nearest entry in the same row of `ends`.

    The search goes on from whichever side is the cheaper, until the two meet.
    """
    searches, steps = bits(entry_rows(starts)), np.zeros(starts.nnz)
    from_ends = spreading(edges, ends.indices, entry_rows(ends))
    reached, is_far = next(from_ends), np.ones(starts.nnz, dtype=bool)
    # The nodes to which the starts have got, and the start of each.
    front, owners = starts.indices, np.arange(starts.nnz)
    while True:
        is_far[owners[reached[front] & searches[owners] > 0]] = False
        if not is_far.any():
            return steps
        steps += is_far
        front, owners = front[is_far[owners]], owners[is_far[owners]]
        degrees = edges.indptr[front + 1] - edges.indptr[front]
        if _FRONT_COST * degrees.sum() < edges.nnz:
            front, owners = edges[front].indices, owners.repeat(degrees)
        else:
            reached = next(from_ends)
