"""Whether a node's score is higher than random seeds of the same degrees would give it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, require_count
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.network import Network
from multiplexwalk.names import Names
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.ranking.draws import degree_bins, draw_sets
from multiplexwalk.ranking.model import PreparedWalk, prepare
from multiplexwalk.ranking.options import ByLayer, KindJump, LayerSwitch, WalkOptions
from multiplexwalk.ranking.ordering import TIE, best_first
from multiplexwalk.ranking.seeds import (
    Seeds,
    candidate_nodes,
    one_set,
    restart_shares,
    without_seeds,
)
from multiplexwalk.ranking.structure import degrees
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.remarks import warn

# The seeds' stand-ins are about this many in all, so that each need be walked only once.
_STAND_INS = 1000
_FEW_SEEDS = 5


def permutation_test(
    network: Network,
    seeds: Seeds,
    *,
    n_permutations: int = 10_000,
    candidates: Names | None = None,
    kind: str | None = None,
    bin_size: int = 100,
    seed: int = 0,
    restart: float = 0.7,
    aggregate: str = "auto",
    transition: str = "supra",
    layer_switch: LayerSwitch = 0.5,
    layer_weights: ByLayer = None,
    layer_restart: ByLayer = None,
    kind_jump: KindJump = 0.5,
    kind_restart: Mapping[str, float] | None = None,
    rescale_layers: bool = True,
    tolerance: float = 1e-10,
    skip_unknown: bool = False,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Test the scores of `rwr` against those from random seeds of like degree.

    Hubs score well from any seeds. A small p-value says that a node is close to these seeds in
    particular.

    Parameters
    ----------
    network, seeds
        As in `rwr`.
    n_permutations
        The number of random seed sets. No p-value can be below 1 / (`n_permutations` + 1).
    candidates
        The nodes to test, such as the genes of a locus. Choose them without a look at their scores.
        None tests all. The test is refused if there are fewer possible seed sets than nodes to
        test, as from a single seed, for then hardly any could be significant.
    kind
        On a `Heterogeneous` network, the one kind of node to test.
    bin_size
        Nodes are sorted by degree into bins of at least this size, or less on a small network. Each
        seed is replaced, weight and all, by a node of its bin.
    seed
        Fixes the random draws.
    restart, aggregate, transition, layer_switch, layer_weights, layer_restart, kind_jump
        As in `rwr`.
    kind_restart, rescale_layers, tolerance, skip_unknown, n_jobs
        As in `rwr`.

    Returns
    -------
    pandas.DataFrame
        A row for each candidate that is not a seed, best score first. The columns are `score`,
        `enrichment` (the ratio to the mean under random seeds), `pvalue` and `fdr`
        (Benjamini-Hochberg).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> study = mw.datasets.simulated_genes()
    >>> tests = mw.permutation_test(study.genes, study.gene_sets["D01"], n_permutations=200)
    >>> tests.columns.tolist()
    ['score', 'enrichment', 'pvalue', 'fdr']
    >>> bool(tests["pvalue"].iloc[0] < 0.05)
    True
    """
    require_count("n_permutations", n_permutations)
    require_count("seed", seed, minimum=0)
    require_count("bin_size", bin_size, minimum=2)
    options = WalkOptions(
        restart,
        aggregate,
        transition,
        layer_switch,
        layer_weights,
        layer_restart,
        kind_jump,
        kind_restart,
        rescale_layers,
        tolerance,
    )
    walk = prepare(network, options, n_jobs)
    states, rng = walk.states, np.random.default_rng(seed)
    weights = one_set(states, seeds, skip_unknown).weights
    shares = restart_shares(states, weights, walk.kind_shares)
    nodes = without_seeds(states, candidate_nodes(states, candidates, kind), shares, candidates)
    bins = degree_bins(
        states,
        np.arange(states.n_nodes),
        degrees(network, walk.rules.layer_weights),
        bin_size,
        wide=True,
    )
    pools = list(_pools(shares, bins, max(bin_size, _STAND_INS // shares.nnz), rng))
    n_sets = math.prod(math.comb(len(p), np.isin(p, shares.indices).sum()) for p in pools)
    if n_sets < len(nodes):
        raise InputError(
            f"{counted(shares.nnz, 'seed')} can be compared with only {n_sets:,} random sets of "
            f"like degree, so no p-value can be below {1 / n_sets:.2g}. That is too coarse to test "
            f"{len(nodes):,} nodes. Give more seeds, or a shorter list as candidates= "
            "(--candidates)."
        )
    visits = walk.solve(shares, n_jobs).scores
    nodes, _, scores = best_first(walk.combine(visits, shares)[0], states.index, nodes, None)

    walk = replace(walk, unnormalized=True)
    observed = walk.combine(visits, shares)[0]
    draws = _distinct(shares, draw_sets(shares, pools, n_permutations, rng))
    walk = walk.for_many(draws, n_jobs)
    tasks = [draws[batch] for batch in walk.batches(draws.shape[0])]
    tallies = run_tasks(_tally, (walk, observed), tasks, n_jobs=n_jobs, progress="Permutations")
    hits, totals = sum(tallies, np.zeros((2, states.n_nodes)))[:, nodes]
    # A draw that made a node a seed says nothing about it as a candidate.
    n_draws = draws.shape[0] - np.bincount(draws.indices, minlength=states.n_nodes)[nodes]
    pvalues = (hits + 1) / (n_draws + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        enrichment = observed[nodes] * (n_draws + 1) / (totals + observed[nodes])
    columns = {
        "score": scores,
        "enrichment": enrichment,
        "pvalue": pvalues,
        "fdr": false_discovery_rates(pvalues),
    }
    floor = 1 / max(map(len, pools))
    if shares.nnz <= _FEW_SEEDS and floor * len(nodes) > 10 and columns["fdr"].min() > 0.05:
        warn(
            f"none of {len(nodes):,} nodes has an FDR below 0.05, which is no evidence against "
            f"them: a node that is close to one seed alone cannot get p much below {floor:.1g}. "
            "With few seeds, test a shorter list, as candidates= (--candidates)."
        )
    return pd.DataFrame(columns, states.index[nodes])


def _pools(
    shares: sparse.csr_array, bins: list[np.ndarray], size: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """For each bin that has seeds: those, and random others, up to `size` for each seed."""
    for members in bins:
        is_seed = np.isin(members, shares.indices)
        if is_seed.any():
            others = rng.permutation(members[~is_seed])[: (size - 1) * is_seed.sum()]
            yield np.concatenate([members[is_seed], others])


def _distinct(shares: sparse.csr_array, draws: sparse.csr_array) -> sparse.csr_array:
    """Each draw once, and none that is the real seeds: a repeat would tell nothing new."""
    sets = sparse.vstack([shares, draws], format="csr").sorted_indices()
    keys = np.hstack([part.reshape(sets.shape[0], -1) for part in (sets.indices, sets.data)])
    return sets[np.sort(np.unique(keys, axis=0, return_index=True)[1])[1:]]


def _tally(shared: tuple[PreparedWalk, np.ndarray], draws: sparse.csr_array) -> np.ndarray:
    """For each node, the draws that reach its observed score, and the sum of their scores."""
    walk, observed = shared
    scores = walk.scores(draws)
    reaches = scores >= observed * (1 - TIE)
    drawn = draws.tocoo().coords
    scores[drawn] = reaches[drawn] = 0
    return np.stack([reaches.sum(axis=0), scores.sum(axis=0)])
