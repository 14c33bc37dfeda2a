"""Smoothing scores of a whole genome over a network, and testing the result."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, quoted, require_count, require_unique
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.network import Network
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.numerics.sparse import divide
from multiplexwalk.ranking.draws import degree_bins
from multiplexwalk.ranking.model import PreparedWalk, prepare
from multiplexwalk.ranking.options import ByLayer, WalkOptions
from multiplexwalk.ranking.seeds import find_nodes
from multiplexwalk.ranking.states import States
from multiplexwalk.ranking.structure import degrees
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.runtime.threads import run_threads

# A spread below this share of the largest score is the solver's error.
_NOISE = 1e-8


class _Null(NamedTuple):
    """Scores of at least 0 that are shuffled within bins, and their mean after smoothing."""

    walk: PreparedWalk
    scores: np.ndarray
    bins: list[np.ndarray]
    expected: np.ndarray


def propagate(
    network: Network,
    scores: pd.Series | Mapping[Hashable, float],
    *,
    kind: str | None = None,
    restart: float = 0.5,
    layer_weights: ByLayer = None,
    n_permutations: int = 1000,
    bin_size: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Smooth signed or genome-wide scores over a network, and find the nodes that stand out.

    Each node keeps a part of its score and passes the rest on to its neighbours, again and again.
    Hubs gather the most, so rank by `z`, which compares with scores that are shuffled among nodes
    of like degree.

    Parameters
    ----------
    network
        A `Layer`, a `Multiplex` or a `Heterogeneous` network.
    scores
        A number for each measured node, such as a log fold change, a z statistic or -log10(p).
        Give all that were measured, not only the significant ones. Ids that the network lacks
        are left out, with a warning.
    kind
        On a `Heterogeneous` network, the kind that the ids name. None looks in all.
    restart
        The part of its score that a node keeps. Less spreads it further.
    layer_weights, n_jobs
        As in `rwr`.
    n_permutations
        The number of shuffles.
    bin_size, seed
        As in `permutation_test`.

    Returns
    -------
    pandas.DataFrame
        A row for each node, in the network's order: its `score` (missing if not measured), the
        `smoothed` score, its `z` against the shuffles, a two-sided `pvalue` and the `fdr`
        (Benjamini-Hochberg).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
    >>> mw.propagate(chain, {"A": 3, "B": 0, "D": -3})["smoothed"].round(2).to_dict()
    {'A': 1.67, 'B': 0.67, 'C': -0.67, 'D': -1.67}
    """
    require_count("n_permutations", n_permutations, minimum=2)
    require_count("bin_size", bin_size, minimum=2)
    require_count("seed", seed, minimum=0)
    options = WalkOptions(restart, "auto", layer_weights=layer_weights)
    walk = prepare(network, options, n_jobs, visits_only=True)
    states = walk.states
    job = f"{n_permutations:,} shuffles of {states.n_nodes:,} nodes"
    require_memory(4 * n_permutations * states.n_nodes, job, "Ask for fewer permutations.")
    given = _on_nodes(states, scores, kind)
    is_measured, counts = ~np.isnan(given), degrees(network, walk.rules.layer_weights)
    bins = degree_bins(states, np.flatnonzero(is_measured), counts, bin_size)

    # The walk takes no negative start. Being linear, it lets the scores be moved into [0, 1].
    lowest, span = np.nanmin(given), np.ptp(given[is_measured])
    moved, means = np.nan_to_num((given - lowest) / span), np.zeros(states.n_nodes)
    for members in bins:
        means[members] = moved[members].mean()
    observed, expected, reach = _smooth(walk, np.stack([moved, means, is_measured]))

    null = _Null(replace(walk, job_size=n_permutations), moved, bins, expected)
    seeds = np.random.SeedSequence(seed).spawn(n_permutations)
    batches = walk.batches(n_permutations)
    tasks = [seeds[batch] for batch in batches]
    parts = run_tasks(_shuffled_deviations, null, tasks, n_jobs=n_jobs, progress="Permutations")
    shuffled = np.empty((states.n_nodes, n_permutations), dtype=np.float32)
    squares, deviation = np.zeros(states.n_nodes), observed - expected
    for batch, part in zip(batches, parts, strict=True):
        shuffled[:, batch] = part
        squares += np.square(part).sum(axis=1, dtype=float)
    squares[squares <= n_permutations * _NOISE**2] = 0
    z = divide(deviation, np.sqrt(squares / n_permutations))

    # Nodes of a bin pool their shuffles, or no p-value could survive a genome's correction.
    # The scale includes the real scores, so that they are on the same footing as a shuffle.
    scale = np.sqrt(squares + np.square(deviation)) * (squares > 0)
    bins += degree_bins(states, np.flatnonzero(~is_measured), counts, bin_size)
    bins = [members[scale[members] > 0] for members in bins]

    def pooled(own: np.ndarray) -> np.ndarray:
        real = abs(deviation[own]) / scale[own]
        pool = np.sort(np.append(abs(shuffled[own]) / scale[own, None], real))
        return 1 - np.searchsorted(pool, real * (1 - 1e-6)) / len(pool)

    pvalues, tests = np.ones(states.n_nodes), run_threads(pooled, bins, n_jobs=n_jobs)
    for members, own in zip(bins, with_progress(tests, "P-values", len(bins)), strict=True):
        pvalues[members] = own
    columns = {
        "score": given,
        "smoothed": span * observed + lowest * reach,
        "z": z,
        "pvalue": pvalues,
        "fdr": false_discovery_rates(pvalues),
    }
    return pd.DataFrame(columns, states.index)


def _on_nodes(states: States, scores: object, kind: str | None) -> np.ndarray:
    """Each node's score, or NaN."""
    if not isinstance(scores, pd.Series | Mapping):
        raise InputError(
            f"scores must map ids to numbers, as a Series does; found a {type(scores).__name__}. "
            "Of a table, pass one column. For a list of seeds, use mw.rwr."
        )
    given = pd.Series(scores).dropna()
    numbers = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if not np.isfinite(numbers).all():
        row = np.isfinite(numbers).argmin()
        raise InputError(
            f"{quoted(given.index[row])} has the score {quoted(given.iloc[row])}. Scores must be "
            "finite numbers; clip p-values above 0 before you take their logarithm."
        )
    require_unique(given.index, "scored ids")
    nodes = find_nodes(states, given.index, "scored id", kind)
    by_node = pd.Series(numbers[nodes >= 0]).groupby(nodes[nodes >= 0]).agg(["mean", "size"])
    if len(twice := states.index[by_node.index[by_node["size"] > 1]]):
        warn(f"took the mean for {counted(len(twice), 'gene')} of several ids: {preview(twice)}.")
    if by_node["mean"].nunique() < 2:
        raise InputError(
            "all the scores are equal, so shuffling them changes nothing. Add the other measured "
            "genes, with 0, or use mw.rwr and mw.permutation_test for a list of seeds."
        )
    return by_node["mean"].reindex(range(states.n_nodes)).to_numpy()


def _smooth(walk: PreparedWalk, scores: np.ndarray) -> np.ndarray:
    return walk.restart * walk.states.by_node(walk.trips(scores))


def _shuffled_deviations(null: _Null, seeds: list[np.random.SeedSequence]) -> np.ndarray:
    """Nodes by shuffles."""
    measured = np.concatenate(null.bins)
    shuffled = np.tile(null.scores[measured], (len(seeds), 1))
    spans = list(starmap(slice, pairwise(accumulate(map(len, null.bins), initial=0))))
    for row, rng in zip(shuffled, map(np.random.default_rng, seeds), strict=True):
        for span in spans:
            rng.shuffle(row[span])
    scores = np.zeros((len(null.scores), len(seeds)))
    scores[measured] = shuffled.T
    return (_smooth(null.walk, scores.T) - null.expected).T.astype(np.float32, order="C")
