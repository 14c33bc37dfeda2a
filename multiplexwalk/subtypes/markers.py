"""Marker features: those whose own network falls into the subtypes (Wen et al. 2021)."""

from typing import Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import require_count
from multiplexwalk.numerics.partitions import cross_table, normalized_mutual_information
from multiplexwalk.numerics.scaling import z_scores
from multiplexwalk.numerics.sparse import Matrix, divide, indicators
from multiplexwalk.numerics.spectra.line_clusters import cluster_lines
from multiplexwalk.omics.cohort import Tables
from multiplexwalk.omics.labels import Labels
from multiplexwalk.omics.matrix import Table
from multiplexwalk.subtypes.feature_blocks import (
    LabelledFeatures,
    LabelledLayer,
    best_first,
    by_name,
)
from multiplexwalk.subtypes.grouping import labelled_tables


def rank_features(
    tables: Tables | Table,
    labels: Labels,
    *,
    max_features: int | None = None,
    n_jobs: int | None = None,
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
    max_features
        Cluster only this many features of a layer: those of whose variance the subtypes explain
        most. The others follow them in the result, without an `nmi`. None clusters all.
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
    if max_features is not None:
        require_count("max_features", max_features)
    tables, grouping = labelled_tables(tables, labels)
    features = LabelledFeatures(tables, grouping)
    columns = _mean_columns(features.score(_means, n_jobs, "Subtypes' means"), grouping.names)
    ranking = features.names.assign(nmi=np.nan, **columns)
    named, explained = by_name(features.names), ranking["variance_explained"].round(10)
    promising = best_first(named, -explained * ranking["n_samples"])
    places = features.names.iloc[promising].groupby("layer", sort=False).cumcount()
    is_wanted = (places.sort_index() < (max_features or np.inf)).to_numpy()
    ranking.loc[is_wanted, "nmi"] = features.score(_nmi, n_jobs, "Ranking features", is_wanted)
    return ranking.iloc[best_first(named, -ranking["nmi"], -explained)].reset_index(drop=True)


def _nmi(layers: dict[str, LabelledLayer], task: tuple[str, Matrix]) -> np.ndarray:
    name, block = task
    layer = layers[name]
    lines, k = layer.lines(block), layer.n_subtypes
    clusters = cluster_lines(lines, len(np.unique(layer.codes)))
    counts = cross_table(
        np.arange(len(lines))[:, None], layer.codes, clusters, shape=(len(lines), k, k)
    )
    return normalized_mutual_information(counts) * (counts.sum(axis=(1, 2)) / len(layer.rows))


def _means(layers: dict[str, LabelledLayer], task: tuple[str, Matrix]) -> np.ndarray:
    """A row for each feature: variance explained, number of values, then the subtypes' means."""
    name, block = task
    layer = layers[name]
    values, members = layer.lines(block).T, indicators(layer.codes, layer.n_subtypes)
    sizes = (members @ ~np.isnan(values)).T
    means, n_seen = divide((members @ np.nan_to_num(z_scores(values))).T, sizes), sizes.sum(axis=1)
    explained = (sizes * means**2).sum(axis=1) / np.maximum(n_seen - 1, 1)
    return np.column_stack([explained, n_seen, np.where(sizes > 0, means, np.nan)])


def _mean_columns(scores: np.ndarray, subtypes: pd.Index) -> dict[str, Any]:
    explained, n_seen = scores[:, :2].T
    means = scores[:, 2:]
    is_flat = ~(np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1) > 1e-12)

    def where_largest(values: np.ndarray) -> pd.Categorical:
        codes = np.nan_to_num(values.round(10), nan=-np.inf).argmax(axis=1)
        return pd.Categorical.from_codes(np.where(is_flat, -1, codes), subtypes.rename(None))

    return {
        **{f"mean_{subtype}": column for subtype, column in zip(subtypes, means.T, strict=True)},
        "highest_in": where_largest(means),
        "lowest_in": where_largest(-means),
        "variance_explained": explained,
        "n_samples": n_seen.astype(int),
    }
