"""Cluster validity indices: the seven that vote in Wen et al. (2021), and Dunn's."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import require_count
from multiplexwalk.errors import InputError
from multiplexwalk.numerics.neighbors.distances import EuclideanSpace, all_distances
from multiplexwalk.numerics.sparse import Matrix, as_dense, divide, indicators
from multiplexwalk.omics.cohort import Cohort, Tables, named_tables, side_by_side
from multiplexwalk.omics.labels import Labels, named_labels
from multiplexwalk.omics.matrix import FeatureMatrix, Table, as_features
from multiplexwalk.omics.preprocessing import preprocess_each
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import with_progress, working
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.subtypes.grouping import grouping_of
from multiplexwalk.subtypes.sampling import draw_samples

# +1 where more is better, -1 where less is.
DIRECTIONS = {
    "ratkowsky_lance": 1,
    "tau": 1,
    "silhouette": 1,
    "c_index": -1,
    "sd_scat": -1,
    "sd_dis": -1,
    "calinski_harabasz": 1,
    "dunn": 1,
}
MAX_SAMPLES = 5000
_BYTES_PER_PAIR = 24


def validity_indices(
    features: Tables | Table, labels: Labels, *, max_samples: int = MAX_SAMPLES
) -> pd.Series:
    """Score how well subtypes separate the samples, by Euclidean distance between their features.

    Parameters
    ----------
    features
        One table with samples in rows, which is used as it is; or a `Cohort` or tables by name,
        which are preprocessed and joined.
    labels
        The subtypes: a `Subtypes`, a Series by sample, or a list in the order of the rows.
    max_samples
        Above this many samples, the indices that compare all pairs (`tau`, `silhouette`, `c_index`
        and `dunn`) use this many, with a warning.

    Returns
    -------
    pandas.Series
        `ratkowsky_lance`, `tau`, `silhouette`, `calinski_harabasz` and `dunn`, for which more is
        better; and `c_index`, `sd_scat` and `sd_dis`, for which less is.

    References
    ----------
    All but Dunn's index vote on the number of clusters in Wen et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> indices = mw.validity_indices([[0.0], [1.0], [5.0], [6.0]], [1, 1, 2, 2])
    >>> indices[["silhouette", "dunn"]].round(2).to_dict()
    {'silhouette': 0.8, 'dunn': 4.0}
    """
    measured = measured_features(features)
    values, samples = measured.numbers(), measured.samples
    is_nameless = isinstance(features, np.ndarray | list)
    if is_nameless and len(named := named_labels(labels)) == len(samples):
        # Rows without names are in the labels' order, unless the labels name them by number.
        samples = samples if named.index.isin(samples).all() else named.index
    grouping = grouping_of(labels, samples)
    rows, codes = grouping.rows_in(samples)
    table, n_paired = index_table(values[rows], grouping.samples, [codes], max_samples)
    if n_paired < len(codes):
        warn(
            f"tau, silhouette, c_index and dunn are from {n_paired:,} of the {len(codes):,} "
            "samples. Raise max_samples to use more."
        )
    return table.iloc[0].rename("validity")


def measured_features(features: Tables | Table) -> FeatureMatrix:
    """One table as it is, or several preprocessed and joined, with a missing layer at its mean."""
    if isinstance(features, Cohort | Mapping):
        return side_by_side(preprocess_each(named_tables(features)))
    return as_features(features)


def index_table(
    values: Matrix, samples: pd.Index, groupings: list[np.ndarray], max_samples: int
) -> tuple[pd.DataFrame, int]:
    """A row of indices for each array of codes 0..k-1, and how many samples were paired."""
    require_count("max_samples", max_samples, 10)
    drawn = draw_samples(samples, max_samples, groupings)
    require_memory(
        _BYTES_PER_PAIR * len(drawn) ** 2,
        f"comparing all pairs of {len(drawn):,} samples",
        "Lower max_samples.",
    )
    with working("Comparing all pairs"):
        spread, pairs = _Spread(values), _Pairs(values[drawn])
    each = with_progress(groupings, "Validity indices")
    rows = [spread.indices(codes) | pairs.indices(codes[drawn]) for codes in each]
    return pd.DataFrame(rows, columns=list(DIRECTIONS), dtype=float), len(drawn)


class _Spread:
    """The indices that need only means and variances, and so can use every sample."""

    def __init__(self, values: Matrix) -> None:
        # Squares lose their precision far from the origin, and a constant feature must give zero.
        self._values = values - values[0] if isinstance(values, np.ndarray) else values
        self._squares = self._values**2
        self._mean = self._values.mean(axis=0)
        self._variances = np.maximum(self._squares.mean(axis=0) - self._mean**2, 0)
        if not self._variances.any():
            raise InputError("no feature varies between samples, so there is nothing to compare.")

    def indices(self, codes: np.ndarray) -> dict[str, float]:
        sizes = np.bincount(codes)
        n, k = len(codes), len(sizes)
        averaging = sparse.diags_array(1 / sizes) @ indicators(codes, k)
        centres, squares = (as_dense(averaging @ x) for x in (self._values, self._squares))
        variances = np.maximum(squares - centres**2, 0)
        between = sizes @ (centres - self._mean) ** 2 / n
        varies = self._variances > 0
        gaps = all_distances(EuclideanSpace(centres, "euclidean"))
        closest = gaps[np.triu_indices(k, 1)].min()
        return {
            "ratkowsky_lance": np.sqrt(np.mean(between[varies] / self._variances[varies]) / k),
            "sd_scat": np.linalg.norm(variances, axis=1).mean() / np.linalg.norm(self._variances),
            "sd_dis": gaps.max() / closest * (1 / gaps.sum(axis=1)).sum() if closest else np.inf,
            "calinski_harabasz": ratio(
                between.sum() * (n - k), (sizes @ variances).sum() / n * (k - 1)
            ),
        }


class _Pairs:
    """The indices that compare pairs. The distances are sorted once for all groupings."""

    def __init__(self, values: Matrix) -> None:
        self._distances = all_distances(EuclideanSpace(values, "euclidean"))
        self._sorted = np.sort(_upper_triangle(self._distances))

    def indices(self, codes: np.ndarray) -> dict[str, float]:
        groups = (np.flatnonzero(codes == code) for code in range(codes.max() + 1))
        within = np.concatenate([_upper_triangle(self._distances[np.ix_(g, g)]) for g in groups])
        if not len(within):
            return {"silhouette": 0.0}
        within.sort()
        every, n_within = self._sorted, len(within)
        n_between = len(every) - n_within
        # Ranks among all pairs give the Mann-Whitney count, as within-pairs cancel each other.
        below = every.searchsorted(within)
        through = below + 1
        is_tied = every.take(through, mode="clip") == within
        through[is_tied] = every.searchsorted(within[is_tied], "right")
        surplus = n_within * len(every) - int(below.sum() + through.sum())
        least, most = every[:n_within].sum(), every[n_between:].sum()
        # The first distance that the within-pairs do not account for lies between clusters.
        differs = np.append(every[:n_within] != within, True)
        return {
            "tau": surplus / (n_within * n_between * len(every) * (len(every) - 1) / 2) ** 0.5,
            "silhouette": self._silhouette(codes),
            "c_index": ratio(within.sum() - least, most - least),
            "dunn": ratio(every[differs.argmax()], within[-1]),
        }

    def _silhouette(self, codes: np.ndarray) -> float:
        """The mean over clusters, not samples. A sample alone in its cluster scores 0."""
        sizes, samples = np.bincount(codes), np.arange(len(codes))
        totals = indicators(codes, len(sizes)) @ self._distances
        own = divide(totals[codes, samples], sizes[codes] - 1.0)
        totals[codes, samples] = np.inf
        other = (totals / sizes[:, None]).min(axis=0)
        widths = divide(other - own, np.maximum(own, other)) * (sizes[codes] > 1)
        return float(np.mean(np.bincount(codes, widths) / sizes))


def _upper_triangle(square: np.ndarray) -> np.ndarray:
    return square[~np.tri(len(square), dtype=bool)]


def ratio(numerator: float, denominator: float) -> float:
    """Infinite for clusters without any spread, and NaN for zero over zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.float64(numerator) / denominator)
