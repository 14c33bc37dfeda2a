"""Marker features: those whose own network falls into the subtypes (Wen et al. 2021)."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.numerics.partitions import cross_table, normalized_mutual_information
from multiplexwalk.numerics.scaling import z_scores
from multiplexwalk.numerics.sparse import Matrix, divide, indicators
from multiplexwalk.omics.cohort import Tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import Table
from multiplexwalk.subtypes.feature_blocks import LabelledLayer, best_first, by_name, score_features
from multiplexwalk.subtypes.grouping import labelled_tables

# From this many values on, the compiled clustering makes up for the loading of numba.
_MANY_VALUES = 2**19


def rank_features(
    tables: Tables | Table, labels: Labels, *, n_jobs: int | None = None
) -> pd.DataFrame:
    """Rank every feature by how well its own network, clustered alone, matches the subtypes.

    Counts and intensities are divided by each sample's depth, and logged. A feature with gaps is
    scored on the samples that have it, and the score is multiplied by their share of the layer. A
    constant feature scores 0.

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
        A row for each feature, best first. The columns are `layer`, `feature` and the score `nmi`;
        `mean_<subtype>`, the standardised mean in each subtype; `highest_in` and `lowest_in`;
        `variance_explained` by the subtypes, which breaks ties; and `n_samples`, those with a
        value.

    References
    ----------
    Wen et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> table = pd.DataFrame({"TP53": [0.1, 0.2, 3.1, 3.3], "ACTB": [1.0, 2.0, 1.1, 2.1]})
    >>> mw.rank_features({"rna": table}, [1, 1, 2, 2])[["feature", "nmi", "highest_in"]].head(1)
      feature  nmi highest_in
    0    TP53  1.0          2
    """
    tables, grouping = labelled_tables(tables, labels)
    are_many = sum(len(table) * table.shape[1] for table in tables.values()) >= _MANY_VALUES
    score = partial(_score_block, are_many)
    names, scores = score_features(score, tables, grouping, n_jobs, "Ranking features")
    ranking = names.assign(**_score_columns(scores, grouping.names))
    order = best_first(by_name(names), -ranking["nmi"], -ranking["variance_explained"].round(10))
    return ranking.iloc[order].reset_index(drop=True)


def _score_block(
    are_many: bool, layers: dict[str, LabelledLayer], task: tuple[str, Matrix]
) -> np.ndarray:
    """A row for each feature: NMI, variance explained, number of values, then subtype means."""
    if are_many:
        from multiplexwalk.subtypes.many_lines.clusters import cluster_many_lines as cluster
    else:
        from multiplexwalk.numerics.spectra.line_clusters import cluster_lines as cluster
    name, block = task
    layer = layers[name]
    lines = layer.lines(block)
    n_seen = np.count_nonzero(~np.isnan(lines), axis=1)
    clusters, k = cluster(lines, len(np.unique(layer.codes))), layer.n_subtypes
    counts = cross_table(
        np.arange(len(lines))[:, None], layer.codes, clusters, shape=(len(lines), k, k)
    )
    sizes = counts.sum(axis=2)
    means = divide((indicators(layer.codes, k) @ np.nan_to_num(z_scores(lines.T))).T, sizes)
    nmi = normalized_mutual_information(counts) * (n_seen / len(layer.rows))
    explained = (sizes * means**2).sum(axis=1) / np.maximum(n_seen - 1, 1)
    return np.column_stack([nmi, explained, n_seen, np.where(sizes > 0, means, np.nan)])


def _score_columns(scores: np.ndarray, subtypes: pd.Index) -> dict[str, Any]:
    nmi, explained, n_seen = scores[:, :3].T
    means = scores[:, 3:]
    is_flat = ~(np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1) > 1e-12)

    def where_largest(values: np.ndarray) -> pd.Categorical:
        codes = np.nan_to_num(values.round(10), nan=-np.inf).argmax(axis=1)
        return pd.Categorical.from_codes(np.where(is_flat, -1, codes), subtypes.rename(None))

    return {
        "nmi": nmi,
        **{f"mean_{subtype}": column for subtype, column in zip(subtypes, means.T, strict=True)},
        "highest_in": where_largest(means),
        "lowest_in": where_largest(-means),
        "variance_explained": explained,
        "n_samples": n_seen.astype(int),
    }
