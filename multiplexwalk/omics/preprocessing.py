"""Cleaning and scaling an omics table, with a record of all that was done to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted
from multiplexwalk.display import Displayed
from multiplexwalk.errors import about
from multiplexwalk.numerics.scaling import column_moments, missing
from multiplexwalk.numerics.sparse import (
    Matrix,
    as_dense,
    scale_columns,
    stored,
    with_data,
    with_stored,
)
from multiplexwalk.omics.assays import AMOUNTS, depth_power, judge_assay, over_depth
from multiplexwalk.omics.cleaning import clean, one_hot
from multiplexwalk.omics.matrix import FeatureMatrix, Table, as_features, no_known_feature
from multiplexwalk.omics.prepared import Prepared
from multiplexwalk.omics.record import Record

MAX_MISSING = 0.2


@dataclass(frozen=True, eq=False)
class Scaling:
    """Of a training table: its `source` columns, and how those `kept` are scaled."""

    source: pd.Index
    categories: Mapping[int, pd.Index]
    kept: np.ndarray
    is_logged: bool
    fills: np.ndarray
    centres: np.ndarray
    scales: np.ndarray

    def read(self, table: Table) -> FeatureMatrix:
        """A new table's columns that are among the training ones. The others may hold anything."""
        if isinstance(table, pd.DataFrame) and (known := table.columns.isin(self.source)).any():
            table = table.loc[:, known]
        new = as_features(table, categorical=self.source[list(self.categories)])
        if not new.features.isin(self.source).any():
            raise no_known_feature(new.features, self.source)
        return new

    def apply(self, new: FeatureMatrix) -> Matrix:
        values = one_hot(self._in_source_order(new), self.categories)[:, self.kept]
        values = _log_counts(values) if self.is_logged else values
        return _standardize(values, self.fills, self.centres, self.scales)

    def _in_source_order(self, new: FeatureMatrix) -> Matrix:
        """Gaps stand for the columns that it lacks, and codes are those of the training levels."""
        positions = _numbered(new.features).get_indexer(_numbered(self.source))
        coded = {j: positions[j] for j in self.categories if positions[j] in new.categories}
        unexpected = {j: new.categories[j] for j in new.categories.keys() - coded.values()}
        values = replace(new, categories=unexpected).numbers(allow_missing=True)[:, positions]
        if not isinstance(values, np.ndarray):
            gaps = sparse.csr_array(np.where(positions < 0, np.nan, 0)[None])
            return values + sparse.kron(np.ones((len(new), 1)), gaps, format="csr")
        values[:, positions < 0] = np.nan
        for j, position in coded.items():
            is_known = ~np.isnan(values[:, j])
            codes = self.categories[j].get_indexer(new.categories[position])
            values[is_known, j] = codes[values[is_known, j].astype(int)]
        return values


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Preprocessed(Displayed, Prepared):
    """A cleaned and scaled table, as `preprocess` returns it.

    It is accepted wherever a table is, and `Multiplex.from_features` does not preprocess it again.

    Attributes
    ----------
    samples : pandas.Index
        The samples that were kept.
    features : pandas.Index
        The features that were kept. A category of a mixed table has a name such as "sex=female".
    data_type : str
        The kind of assay, as given or detected. `Multiplex.from_features` lists the kinds.
    record : pandas.DataFrame
        What was dropped, filled or logged, in the columns `axis`, `name`, `action` and `reason`.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> cleaned = mw.preprocess(pd.DataFrame({"TP53": [1.5, 2.5, 2.0], "flat": 7}))
    >>> cleaned
    <Preprocessed: 3 samples by 1 feature, continuous>
    >>> cleaned.table["TP53"].tolist()
    [-1.0, 1.0, 0.0]
    """

    scaling: Scaling

    @cached_property
    def table(self) -> pd.DataFrame:
        """The cleaned values, as a DataFrame with samples in rows."""
        return self.to_frame()

    def transform(self, table: Table) -> pd.DataFrame:
        """Scale new samples as the training ones were.

        Parameters
        ----------
        table
            The new samples, in rows. Features are matched by name, and unknown ones are ignored. A
            missing value or feature gets the training mean, or in a binary table the commoner
            value.

        Returns
        -------
        pandas.DataFrame
            The new samples by `features`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import pandas as pd
        >>> cleaned = mw.preprocess(pd.DataFrame({"TP53": [1.5, 2.5, 2.0], "MYC": [3.0, 4.0, 8.0]}))
        >>> cleaned.transform(pd.DataFrame({"TP53": [3.0]}, index=["new"])).loc["new"].to_dict()
        {'TP53': 2.0, 'MYC': 0.0}
        """
        new = self.scaling.read(table)
        return FeatureMatrix(self.scaling.apply(new), new.samples, self.features).to_frame()

    def _headline(self) -> str:
        size = f"{counted(len(self.samples), 'sample')} by {counted(len(self.features), 'feature')}"
        return f"{size}, {self.data_type}"

    def _overview(self) -> pd.DataFrame:
        return self.record.value_counts(["axis", "action"]).to_frame()


def preprocess(
    table: Table, *, max_missing: float = MAX_MISSING, data_type: str | None = None
) -> Preprocessed:
    """Clean and scale an omics table, as Wen et al. (2021) do.

    Samples and features with too many missing values are dropped, as are constant features. Other
    gaps get the feature's mean, and each feature gets mean 0 and standard deviation 1. A sparse
    table stays sparse: it is scaled but not centred.

    Parameters
    ----------
    table
        Samples in rows: a DataFrame, an array or a sparse matrix.
    max_missing
        The largest share of missing values that a sample or a feature may have. Dropping a sample
        gives a warning.
    data_type
        A kind of assay that `Multiplex.from_features` lists; by default detected. "counts" and
        "intensities" are first turned into log2(x + 1). A "binary" table stays 0 and 1, and its
        gaps get the commoner value. A "mixed" table gets an unscaled column for each category.

    Returns
    -------
    Preprocessed
        The cleaned `table`, the `record` of what was done, and `transform` for new samples.

    References
    ----------
    Wen et al. (2021).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> mw.preprocess(pd.DataFrame({"TP53": [1.5, 2.5, 2.0], "flat": 7})).record
          axis  name   action    reason
    0  feature  flat  dropped  constant
    """
    table = as_features(table)
    record = Record()
    values, samples, features, categories, kept, is_level = clean(
        table, data_type, (max_missing, max_missing), record
    )
    data_type = judge_assay(values, bool(categories), data_type).data_type
    if is_logged := data_type in ("counts", "intensities"):
        values = _log_counts(values)
        record.add("table", ["all features"], "logged", f"like {data_type}, so now log2(x + 1)")
    means, squares, counts = column_moments(values)
    how = "by the commoner value" if data_type == "binary" else "by the mean"
    deviations, n_missing = np.sqrt(squares / (len(samples) - 1)), len(samples) - counts
    reasons = [f"{counted(n, 'missing value')}, {how}" for n in n_missing[n_missing > 0]]
    record.add("feature", features[n_missing > 0], "filled", reasons)
    if n_missing.any():
        gaps = missing(values).sum(axis=1)
        reasons = [f"{counted(n, 'missing value')}, {how}" for n in gaps[gaps > 0]]
        record.add("sample", samples[gaps > 0], "filled", reasons)

    fills, centres, scales = means, means, 1 / deviations
    if data_type == "binary":
        fills, centres, scales = means.round(), np.zeros_like(means), np.ones_like(means)
    elif categories:
        # Unscaled, two categories lie as far apart as two samples do on a scaled number.
        scales = np.where(is_level, 1.0, scales)
    elif not isinstance(values, np.ndarray):
        centres = np.zeros_like(means)
    return Preprocessed(
        _standardize(values, fills, centres, scales),
        samples,
        features,
        data_type=data_type,
        record=record.to_frame(),
        scaling=Scaling(table.features, categories, kept, is_logged, fills, centres, scales),
    )


def preprocess_each(tables: Mapping[str, FeatureMatrix]) -> dict[str, Preprocessed]:
    """Each table preprocessed, unless it is already."""
    layers = {}
    for name, table in tables.items():
        with about(f"layer {name!r}"):
            layers[name] = table if isinstance(table, Preprocessed) else preprocess(table)
    return layers


def at_equal_depth(table: FeatureMatrix, data_type: str | None = None) -> FeatureMatrix:
    """For looking at single features: amounts as if every sample had been measured as deeply."""
    if isinstance(table, Prepared) or table.categories:
        return table
    if judge_assay(table.floats(), False, data_type).data_type not in AMOUNTS:
        return table
    power = 1.0 if data_type else depth_power(table.shape[1])
    return replace(table, values=over_depth(table.floats(), power))


def _log_counts(values: Matrix) -> Matrix:
    # Subtracting a background leaves a few amounts below zero.
    return with_stored(values, np.log2(np.maximum(stored(values), 0) + 1))


def _standardize(
    values: Matrix, fills: np.ndarray, centres: np.ndarray, scales: np.ndarray
) -> Matrix:
    if not isinstance(values, np.ndarray) and not centres.any():
        filled = np.where(np.isnan(values.data), fills[values.indices], values.data)
        # A copy, as the pattern may be that of the user's matrix.
        return scale_columns(with_data(values, filled), scales).copy()
    scaled = as_dense(values) - centres
    np.copyto(scaled, fills - centres, where=np.isnan(scaled))
    scaled *= scales
    return scaled


def _numbered(names: pd.Index) -> pd.MultiIndex:
    """Tell repeated feature names apart by their order of appearance."""
    codes = pd.Series(pd.factorize(names)[0])
    return pd.MultiIndex.from_arrays([names.to_flat_index(), codes.groupby(codes).cumcount()])
