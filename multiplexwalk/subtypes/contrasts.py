"""Each subtype against the rest, feature by feature, and the markers that follow."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from multiplexwalk.checks import preview
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.numerics.sparse import Matrix
from multiplexwalk.omics.cohort import Tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import Table
from multiplexwalk.runtime.threads import run_threads
from multiplexwalk.subtypes.count_tables import fisher_pvalues
from multiplexwalk.subtypes.feature_blocks import (
    LabelledFeatures,
    LabelledLayer,
    best_first,
    by_name,
)
from multiplexwalk.subtypes.grouping import labelled_tables

_FIGURES = ("effect", "auc", "pvalue", "frequency", "frequency_rest", "n_samples")
# A feature is a candidate marker of a subtype below this p-value.
_NOMINAL = 0.05


def differential(
    tables: Tables | Table, labels: Labels, *, n_jobs: int | None = None
) -> pd.DataFrame:
    """Test every feature for a difference between each subtype and all the other samples.

    A measured feature gets Wilcoxon's rank-sum test, and one of 0 and 1, such as a mutation,
    Fisher's exact test. Counts and intensities are divided by each sample's depth, and logged. A
    feature with gaps is tested on the samples that have it.

    If the subtypes were made from these data, the p-values rank the features but prove nothing.

    Parameters
    ----------
    tables
        A `Cohort`, raw tables by name with samples in rows, or one table.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the samples' order.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    pandas.DataFrame
        A row for each `subtype`, `layer` and `feature`, with each subtype's best first. `effect` is
        the subtype's mean less the others', which for counts is a log2 fold change. `auc` is the
        chance that a sample of the subtype has the higher value. `pvalue` is two-sided, and `fdr`
        is within the subtype and layer. For 0/1 features, `frequency` and `frequency_rest` are the
        shares of 1. `n_samples` counts the subtype's samples with a value.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> table = pd.DataFrame({"TP53": [0.1, 0.2, 0.3, 3.1, 3.2, 3.3], "ACTB": [1, 3, 5, 2, 4, 6.5]})
    >>> mw.differential({"rna": table}, [1, 1, 1, 2, 2, 2]).iloc[:2, :6].round(2)
       subtype layer feature  effect   auc  pvalue
    0        1   rna    TP53   -3.00  0.00    0.08
    1        1   rna    ACTB   -1.17  0.33    0.66
    """
    tables, grouping = labelled_tables(tables, labels)
    features = LabelledFeatures(tables, grouping)
    names, figures = features.names, features.score(_contrast_block, n_jobs, "Testing features")
    layers, named = names.groupby("layer", sort=False).indices.values(), by_name(names)

    def rows_of(code: int) -> pd.DataFrame:
        effect, auc, pvalue = figures[:, :3, code].T
        fdr = np.empty(len(names))
        for rows in layers:
            fdr[rows] = false_discovery_rates(pvalue[rows])
        order = best_first(named, pvalue, -abs(auc - 0.5).round(10), -abs(effect).round(10))
        part = pd.DataFrame(figures[order, :, code], columns=_FIGURES).astype({"n_samples": int})
        part.insert(3, "fdr", fdr[order])
        part = pd.concat([names.iloc[order].reset_index(drop=True), part], axis=1)
        part.insert(0, "subtype", grouping.names[code])
        return part

    parts = run_threads(rows_of, range(len(grouping.names)), n_jobs=n_jobs)
    return pd.concat(parts, ignore_index=True)


def _contrast_block(layers: dict[str, LabelledLayer], task: tuple[str, Matrix]) -> np.ndarray:
    """Features by `_FIGURES` by subtypes."""
    layer = layers[task[0]]
    lines, members = layer.lines(task[1]), np.eye(layer.n_subtypes)[layer.codes]
    is_known = ~np.isnan(lines)
    ranks, tied = _mid_ranks(lines)
    lines[~is_known] = 0
    n, sums = is_known @ members, lines @ members
    n_all, total = (own.sum(axis=1, keepdims=True) for own in (n, sums))
    pairs = np.where(n * (n_all - n) > 0, n * (n_all - n), np.nan)
    wins = (ranks * is_known) @ members - n * (n + 1) / 2
    with np.errstate(divide="ignore", invalid="ignore"):  # a subtype that lacks the feature
        means, others = (
            np.where(pairs > 0, own, np.nan) for own in (sums / n, (total - sums) / (n_all - n))
        )
        variance = pairs / 12 * (n_all + 1 - tied[:, None] / (n_all * (n_all - 1)))
        pvalues = np.minimum(2 * ndtr((0.5 - abs(wins - pairs / 2)) / np.sqrt(variance.clip(0))), 1)
    is_binary = ((lines == 0) | (lines == 1)).all(axis=1, keepdims=True) & (pairs > 0)
    cells = [np.broadcast_to(own, n.shape)[is_binary] for own in (sums, n, total, n_all)]
    pvalues[is_binary] = fisher_pvalues(np.column_stack(cells).astype(int))
    shares = (np.where(is_binary, own, np.nan) for own in (means, others))
    return np.stack([means - others, wins / pairs, pvalues, *shares, n], axis=1)


def _mid_ranks(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's rank in its row, with gaps last, and each row's sum of t³ - t over ties."""
    order = lines.argsort(axis=1)
    ordered = np.take_along_axis(lines, order, axis=1)
    is_new = np.ones(lines.shape, dtype=bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_new)
    lengths = np.diff(starts, append=lines.size)
    rows, firsts = np.divmod(starts, lines.shape[1])
    ranks = np.empty(lines.shape)
    middles = np.repeat(firsts + (lengths + 1) / 2, lengths).reshape(lines.shape)
    np.put_along_axis(ranks, order, middles, axis=1)
    return ranks, np.bincount(rows, lengths.astype(float) ** 3 - lengths, len(lines))


def marker_scores(table: pd.DataFrame) -> pd.Series:
    """For each row of `differential`, from -1/2 for a perfect low marker to 1/2 for a high one."""
    # Among features that part the samples equally well, the larger difference comes first.
    return (table["auc"] - 0.5) + 1e-9 * np.arctan(table["effect"])


def leanings(table: pd.DataFrame) -> pd.DataFrame:
    """How strongly each `feature` of a `layer` is high, or low, in each `subtype`, as a `score`.

    `table` is from `differential` or `rank_features`. Where `is_marker`, the difference is clear.
    """
    if {"subtype", "layer", "feature", "auc", "pvalue", "effect"} <= set(table):
        found = table[["subtype", "layer", "feature"]].assign(
            score=marker_scores(table), is_marker=table["pvalue"] < _NOMINAL
        )
        return found.dropna(subset="score")
    if lacking := [
        name for name in ("layer", "feature", "highest_in", "lowest_in") if name not in table
    ]:
        raise InputError(
            f"expected the result of differential or rank_features; it lacks {preview(lacking)}."
        )
    # Read from a file, numbered subtypes are floats if a constant feature has left a gap.
    named = pd.concat([table["highest_in"], table["lowest_in"]]).convert_dtypes()
    subtypes = pd.Categorical(named).categories
    parts = []
    for subtype in subtypes[[f"mean_{name}" in table for name in subtypes]]:
        score = table[f"mean_{subtype}"]
        extreme = table["highest_in"].where(score > 0, table["lowest_in"])
        parts.append(
            table[["layer", "feature"]].assign(
                subtype=subtype, score=score, is_marker=extreme == subtype
            )
        )
    if not parts:
        raise InputError("the table has no subtype's means. Give all the columns of rank_features.")
    return pd.concat(parts, ignore_index=True).dropna(subset="score")


def best_markers(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """The `leanings` of `count` different features, which the subtypes choose in turn.

    Each subtype first takes a high one and then a low one, so that the smallest has as many as any.
    """
    found = leanings(table)
    found = found.assign(is_low=found["score"] < 0, size=found["score"].abs())
    found = found.sort_values(["is_marker", "size"], ascending=False, kind="stable")
    found = found.assign(turn=found.groupby(["subtype", "is_low"], observed=True).cumcount())
    found = found[found["turn"] < count]
    found = found.sort_values(
        ["is_marker", "turn", "is_low"], ascending=[False, True, True], kind="stable"
    )
    chosen = found.drop_duplicates(["layer", "feature"]).head(count)
    return chosen.sort_values(["is_low", "subtype", "size"], ascending=[True, True, False])
