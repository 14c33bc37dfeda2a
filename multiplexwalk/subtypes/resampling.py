"""Whether subtypes come back in resampled cohorts, and stand out from a cloud that has none."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from multiplexwalk.checks import preview, require_choice, require_count
from multiplexwalk.convert.omics_layers import PerLayer
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.fusion.methods import METHODS, prepare, run
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.numerics import partitions
from multiplexwalk.numerics.sparse import divide
from multiplexwalk.omics.cohort import Tables
from multiplexwalk.omics.covariates import Covariates
from multiplexwalk.omics.embedding import content_order, informative_rows
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import FeatureMatrix, Table
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.remarks import held_warnings
from multiplexwalk.runtime.threads import limit_threads
from multiplexwalk.subtypes.clustering import cluster
from multiplexwalk.subtypes.grouping import Grouping, labelled_tables
from multiplexwalk.subtypes.neighbor_votes import subtype_probabilities
from multiplexwalk.subtypes.nulls import cohesion_of, gaussian_cloud, null_pvalue
from multiplexwalk.subtypes.refitting import found_codes, without_layers, working_table
from multiplexwalk.subtypes.sampling import draw_samples
from multiplexwalk.subtypes.valleys import separation_table

# The mean Jaccard index at which Hennig (2008) calls a cluster stable.
MIN_OVERLAP = 0.75
MAX_PVALUE = 0.01
_N_FOLDS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Stability(Displayed):
    """Whether subtypes come back under resampling and stand out from a cloud, from `stability`.

    Attributes
    ----------
    stable
        Whether every subtype comes back (`by_subtype` is at least 0.75), every pair of them stands
        out in `separation`, and `pvalue` is at most 0.01.
    verdict
        The outcome and its reason, in words.
    score
        The mean of `scores`, or NaN if the cohort is too small to test.
    pvalue
        Sets `cohesion` against `null_cohesion`. It is approximate.
    confidence
        For each sample, the share of the others in its cluster that have its subtype, over the
        resamples.
    by_subtype
        Each subtype's mean Jaccard index with the cluster that matches it best.
    separation
        For each pair of subtypes, its `valley`: the samples midway between the two, as a share of
        those at the thinner one's centre. It `stands_out` at 2/3 or less, with a `pvalue` of 0.05.
    scores
        Each resample's adjusted Rand index with the subtypes.
    cohesion
        How much of their fused weight the subtypes keep to themselves: 0 by chance, and 1 for all.
    null_cohesion
        The same for the clusters of each Gaussian cloud.
    n_used
        The number of samples that took part.
    resamples
        Those samples by resamples: the number of its cluster there, or -1 if it was left out.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20,), 3, separation=12)
    >>> result = mw.stability(cohort, cohort.labels, n_resamples=3, n_nulls=3)
    >>> result.by_subtype.to_dict()
    {1: 1.0, 2: 1.0, 3: 1.0}
    """

    stable: bool
    verdict: str
    score: float
    pvalue: float
    confidence: pd.Series
    by_subtype: pd.Series
    separation: pd.DataFrame
    scores: np.ndarray
    cohesion: float
    null_cohesion: np.ndarray
    n_used: int
    resamples: pd.DataFrame

    @property
    def consensus(self) -> pd.DataFrame:
        """For each two samples, the share of the resamples with both that put them together."""
        clusters = self.resamples.to_numpy()
        is_in = (clusters >= 0).astype(float)
        members = (clusters[:, :, None] == np.arange(clusters.max(initial=0) + 1)).reshape(
            len(clusters), -1
        )
        with np.errstate(invalid="ignore"):  # two samples that never met
            shares = (members @ members.T.astype(float)) / (is_in @ is_in.T)
        return pd.DataFrame(shares, self.resamples.index, self.resamples.index)

    def _headline(self) -> str:
        return self.verdict

    def _overview(self) -> pd.DataFrame:
        return self.by_subtype.to_frame()


class _Fit(NamedTuple):
    cohesion: float
    layer_weights: dict[str, float]


class _Trial(NamedTuple):
    """What all the runs share."""

    tables: Mapping[str, FeatureMatrix]
    grouping: Grouping
    method: str
    options: dict[str, Any]
    seed: int


def stability(
    tables: Tables | Table,
    labels: Labels,
    method: str = "walk",
    *,
    complete_cases: bool = False,
    data_type: PerLayer[str | None] = None,
    batch: PerLayer[Covariates | None] = None,
    adjust: PerLayer[Covariates | None] = None,
    layer_weights: Mapping[str, float] | None = None,
    n_neighbors: int | None = None,
    restart: float | None = None,
    n_resamples: int = 15,
    n_nulls: int = 10,
    max_samples: int = 1000,
    seed: int = 0,
    n_jobs: int | None = None,
) -> Stability:
    """Test whether subtypes are more than one of many ways to cut the cohort.

    Each resample leaves out a fifth of the samples, and is fused and clustered anew. Every subtype
    must come back. A gradient is also cut in the same places every time, so few samples may lie
    between any two subtypes. Last, the subtypes must keep more of the fused weight to themselves
    than do the clusters of Gaussian clouds with the cohort's covariances.

    Parameters
    ----------
    tables
        A `Cohort`, raw tables by name with samples in rows, or one table.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the samples' order.
    method, complete_cases, data_type, batch, adjust, layer_weights, n_neighbors, restart
        As in `fusion.run`. Give those that led to `labels`.
    n_resamples
        The number of resamples.
    n_nulls
        The number of Gaussian clouds. A close call gets three times as many.
    max_samples
        Above this many samples the test uses this many, and the others' confidence is from their
        neighbours among those.
    seed
        Fixes the resamples and the clouds.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Stability
        Whether the subtypes are `stable`, the `verdict` in words, and each sample's `confidence`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> cohort = mw.datasets.planted_groups(60, (20, 20), 3, separation=12)
    >>> result = mw.stability(cohort, cohort.labels, n_resamples=3, n_nulls=5)
    >>> result.stable, result.score
    (True, 1.0)
    """
    require_choice("method", method, METHODS)
    require_count("n_resamples", n_resamples, 2)
    require_count("n_nulls", n_nulls, 3)
    require_count("max_samples", max_samples, 20)
    require_count("seed", seed, 0)
    tables, everyone = labelled_tables(tables, labels)
    with held_warnings():
        prepared = prepare(tables, method, complete_cases, data_type, batch, adjust, n_jobs)
    layers = {name: informative_rows(data) for name, data in prepared.items()}
    # Drawn by their place in an order of their data, the samples' names play no part.
    order = content_order(everyone.samples, layers.values())
    places = draw_samples(pd.RangeIndex(len(order)), max_samples, [everyone.codes[order]])
    drawn = order[places]
    grouping = everyone.take(drawn)
    with limit_threads(n_jobs):
        working = {name: working_table(data, grouping.samples) for name, data in layers.items()}
    options = {
        "layer_weights": layer_weights,
        "n_neighbors": n_neighbors,
        "restart": restart,
    }
    trial = _Trial(working, grouping, method, options, seed)
    (cohesion, weights), nulls, resamples = _run_all(trial, n_nulls, n_resamples, n_jobs)

    scores, overlaps, consensus = _tally(grouping, resamples)
    consensus = _for_everyone(consensus, everyone, drawn, layers, n_jobs)
    confidence = consensus[np.arange(len(consensus)), everyone.codes]
    is_large_enough = len(drawn) >= max(2 * _N_FOLDS, 2 * len(grouping.names))
    is_testable = is_large_enough and 2 * len(scores) > n_resamples and len(nulls) >= 3
    score, pvalue = (
        (scores.mean(), null_pvalue(cohesion, nulls)) if is_testable else (np.nan, np.nan)
    )
    by_subtype = pd.Series(overlaps, grouping.names, name="stability")
    separation = separation_table(working, weights, grouping)
    doubt = _doubt(by_subtype, separation, pvalue)
    verdict = (
        f"No stable subtypes: {doubt}."
        if doubt
        else f"The {len(by_subtype)} subtypes are stable: each comes back under resampling "
        f"(Jaccard index at least {by_subtype.min():.2f}), few samples lie between any two, and "
        f"they are more distinct than slices of one continuous cloud ({_chance(pvalue)})."
    )
    if len(drawn) < len(confidence):
        verdict += f" This was tested on {len(drawn):,} of the {len(confidence):,} samples."
    return Stability(
        stable=doubt is None,
        verdict=verdict,
        score=float(score),
        pvalue=float(pvalue),
        confidence=pd.Series(confidence, everyone.samples, name="confidence"),
        by_subtype=by_subtype,
        separation=separation,
        scores=scores,
        cohesion=cohesion,
        null_cohesion=nulls,
        n_used=len(drawn),
        resamples=pd.DataFrame(dict(enumerate(resamples, 1)), grouping.samples),
    )


def _run_all(
    trial: _Trial, n_nulls: int, n_resamples: int, n_jobs: int | None
) -> tuple[_Fit, np.ndarray, list[np.ndarray]]:
    """The cohort's own fit, the cohesion of each null cloud, and each resample's clusters."""
    tasks = [("cohort", 0), *(("null", i) for i in range(n_nulls))]
    tasks += [("resample", i) for i in range(n_resamples)]
    results: Iterator[Any] = run_tasks(_run, trial, tasks, n_jobs=n_jobs, progress="Resampling")
    fit, *outcomes = results
    nulls = [outcome for outcome in outcomes[:n_nulls] if outcome is not None]
    resamples = [outcome for outcome in outcomes[n_nulls:] if outcome is not None]
    # A close call should not rest on the luck of a few draws.
    if (
        len(nulls) >= 3
        and MAX_PVALUE / 5 < null_pvalue(fit.cohesion, np.array(nulls)) < MAX_PVALUE * 5
    ):
        tasks = [("null", i) for i in range(n_nulls, 3 * n_nulls)]
        more = run_tasks(_run, trial, tasks, n_jobs=n_jobs, progress="More null clouds")
        nulls += [outcome for outcome in more if outcome is not None]
    return fit, np.array(nulls), resamples


def _run(trial: _Trial, task: tuple[str, int]) -> _Fit | float | np.ndarray | None:
    """A cohesion, or a resample's clusters; None if that variant cannot be clustered."""
    (kind, number), grouping = task, trial.grouping
    if kind == "cohort":
        fused = _fuse(trial, trial.tables)
        cohesion = cohesion_of(fused, pd.Series(grouping.codes + 1, grouping.samples))
        return _Fit(cohesion, dict(fused.info.get("layer_weights", {})))
    # Under numbers in place of their names, samples are matched many times as quickly.
    numbers = pd.RangeIndex(len(grouping.samples))
    tables = {
        name: replace(table, samples=pd.Index(grouping.samples.get_indexer(table.samples)))
        for name, table in trial.tables.items()
    }
    if kind == "null":
        tables = gaussian_cloud(tables, np.random.default_rng([trial.seed, 0, number]))
    else:
        repeat, fold = divmod(number, _N_FOLDS)
        places = np.random.default_rng([trial.seed, 1, repeat]).permutation(len(numbers))
        is_kept = places % _N_FOLDS != fold
        tables = {name: table.take(is_kept[table.samples]) for name, table in tables.items()}
    try:
        fused = _fuse(trial, tables)
        with held_warnings():
            found = cluster(fused, len(grouping.names)).labels
    except InputError:
        return None
    return cohesion_of(fused, found) if kind == "null" else found_codes(numbers, found)


def _fuse(trial: _Trial, tables: Mapping[str, FeatureMatrix]) -> Layer:
    """Fuse the layers in which the drawn samples still differ."""
    flat = [name for name, t in tables.items() if (t.values == t.values[:1]).all()]
    tables = {name: table for name, table in tables.items() if name not in flat}
    with held_warnings():
        return run(tables, trial.method, **without_layers(trial.options, flat)).fused


def _tally(grouping: Grouping, resamples: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Each resample's score, each subtype's overlap, and each sample's consensus by subtype."""
    n, k = len(grouping.samples), len(grouping.names)
    scores, overlaps, consensus = [], [], np.zeros((n, k))
    for clusters in resamples:
        table, is_in = partitions.cross_table(grouping.codes, clusters), clusters >= 0
        scores.append(partitions.adjusted_rand_index(grouping.codes, clusters))
        overlaps.append(partitions.best_overlaps(table))
        mates = table.T[clusters[is_in]] - np.eye(k)[grouping.codes[is_in]]
        consensus[is_in] += divide(mates, mates.sum(axis=1, keepdims=True))
    n_runs = sum((clusters >= 0 for clusters in resamples), np.zeros(n))
    mean_overlaps = pd.DataFrame(overlaps, columns=range(k), dtype=float).mean().to_numpy()
    return np.array(scores), mean_overlaps, consensus / np.where(n_runs, n_runs, np.nan)[:, None]


def _for_everyone(
    consensus: np.ndarray,
    everyone: Grouping,
    drawn: np.ndarray,
    layers: Mapping[str, FeatureMatrix],
    n_jobs: int | None,
) -> np.ndarray:
    """A sample that was not drawn gets the consensus of the subtypes that it would be placed in."""
    result = np.empty((len(everyone.samples), consensus.shape[1]))
    result[drawn] = consensus
    others = np.delete(np.arange(len(result)), drawn)
    if len(others):
        samples = everyone.samples[others]
        pairs = [(data, data.select(samples)) for data in layers.values()]
        typical = pd.DataFrame(consensus).groupby(everyone.codes[drawn]).mean().to_numpy()
        result[others] = (
            subtype_probabilities(pairs, everyone.take(drawn), samples, n_jobs) @ typical
        )
    return result


def _doubt(by_subtype: pd.Series, separation: pd.DataFrame, pvalue: float) -> str | None:
    """The first reason not to call the subtypes stable."""
    k = len(by_subtype)
    if np.isnan(pvalue):
        return f"there are too few samples to resample {k} groups"
    if len(weak := by_subtype[~(by_subtype >= MIN_OVERLAP)]):
        return (
            f"group{'s' * (len(weak) > 1)} {preview(weak.index, 15)} did not come back when a "
            "fifth of the samples was left out "
            f"(Jaccard index down to {weak.fillna(0).min():.2f})"
        )
    if pvalue > MAX_PVALUE:
        return (
            f"the {k} groups come back under resampling, but are not clearly more distinct than "
            f"slices of one continuous cloud ({_chance(pvalue)})"
        )
    if len(joined := separation[~separation["stands_out"]]):
        pairs = [f"{pair.subtype} and {pair.other}" for pair in joined.head(3).itertuples()]
        return (
            f"the {k} groups come back under resampling, but no clear gap parts "
            f"{', nor '.join(pairs)}, as in slices of one continuous cloud"
        )
    return None


def _chance(pvalue: float) -> str:
    return "p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}"
