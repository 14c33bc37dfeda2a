"""The features of a training table, and the way from their values to standard scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from multiplexwalk.gene_ids.matching import synonyms
from multiplexwalk.numerics.scaling import column_moments
from multiplexwalk.numerics.sparse import Matrix, as_dense, divide
from multiplexwalk.omics.assays import AMOUNTS, depth_power, judge_assay, log_amounts, over_depth
from multiplexwalk.omics.cleaning import clean, encoded_names, one_hot
from multiplexwalk.omics.embedding import MAX_FEATURES, MOST_MISSING
from multiplexwalk.omics.matrix import FeatureMatrix, Table, as_features, no_known_feature
from multiplexwalk.omics.record import Record
from multiplexwalk.runtime.progress import working

# A depth is a median of ratios if this many features are found in nearly every sample.
_ENOUGH_RATIOS = 20


@dataclass(frozen=True, eq=False)
class Units:
    """`features` has a name such as "sex=female" for each level of the `categorical` columns.

    Amounts are divided by a sample's depth beside the `reference` profile, raised to `by_depth`,
    and become log(1 + x / `small`). Other kinds have no reference.
    """

    features: pd.Index
    categorical: pd.Index
    data_type: str
    means: np.ndarray
    spreads: np.ndarray
    reference: np.ndarray | None = None
    is_common: np.ndarray | None = None
    by_depth: float = 0.0
    small: float = 1.0

    @classmethod
    @working("Choosing the model's features")
    def of(cls, table: FeatureMatrix, data_type: str | None) -> tuple["Units", FeatureMatrix]:
        """The units of a table's most variable features, and its samples in them."""
        cleaned = clean(table, data_type, MOST_MISSING, Record())
        kind = judge_assay(cleaned.values, bool(cleaned.categories), data_type).data_type
        is_amounts = kind in (*AMOUNTS, "peaks")
        by_depth = (1.0 if data_type else depth_power(cleaned.values.shape[1])) * is_amounts
        scaled = log_amounts(cleaned.values, by_depth) if is_amounts else cleaned.values
        _, squares, counts = column_moments(scaled)
        variances = (squares / counts).astype(np.float32)
        # Among repeated names, only the first can be found again by its place.
        is_first = ~cleaned.features.duplicated()
        kept = np.sort(
            np.argsort(-variances * is_first, kind="stable")[: min(MAX_FEATURES, is_first.sum())]
        )
        values, features = as_dense(cleaned.values[:, kept]), cleaned.features[kept]
        categorical = table.features[list(cleaned.categories)]
        units = cls(features, categorical, kind, np.zeros(len(kept)), np.ones(len(kept)))
        if is_amounts:
            reference = column_moments(over_depth(values, by_depth)).means
            is_common = (values > 0).mean(axis=0) >= 0.9
            units = replace(units, reference=reference, is_common=is_common, by_depth=by_depth)
            amounts = units.at_equal_depth(values)
            units = replace(units, small=float(np.median(amounts[amounts > 0])))
        means, squares, counts = column_moments(units.logged(values))
        units = replace(units, means=means, spreads=np.sqrt(squares / np.maximum(counts - 1, 1)))
        return units, FeatureMatrix(units.scores(units.logged(values)), cleaned.samples, features)

    @cached_property
    def deviations(self) -> np.ndarray:
        """The `spreads`, but a feature that is nearly always 0 is not far out when it is not."""
        is_sparse = self.data_type == "binary" or self.reference is not None
        deviations = np.maximum(self.spreads, np.median(self.spreads) * is_sparse)
        return np.where(deviations > 0, deviations, 1)

    def at_equal_depth(self, amounts: np.ndarray) -> np.ndarray:
        # Only amounts have a depth.
        assert self.reference is not None and self.is_common is not None
        amounts, is_seen = np.maximum(amounts, 0), ~np.isnan(amounts)
        depths = divide(np.nansum(amounts, axis=1), is_seen @ self.reference)
        ratios = amounts[:, self.is_common] / self.reference[self.is_common]
        has_ratios = (ratios > 0).sum(axis=1) >= _ENOUGH_RATIOS
        if has_ratios.any():
            depths[has_ratios] = np.nanmedian(
                np.where(ratios > 0, ratios, np.nan)[has_ratios], axis=1
            )
        return amounts / np.where(depths > 0, depths, 1)[:, None] ** self.by_depth

    def logged(self, values: np.ndarray) -> np.ndarray:
        """Amounts on their log scale. Other kinds of value stay as they are."""
        return (
            values if self.reference is None else np.log1p(self.at_equal_depth(values) / self.small)
        )

    def scores(self, logged: np.ndarray) -> np.ndarray:
        return (logged - self.means) / self.deviations

    def matched(self, table: Table) -> tuple[FeatureMatrix, np.ndarray]:
        """A new table's columns of these features, and the position of each among them.

        Its other columns may hold anything. Human genes are also found under other ids.
        """
        if isinstance(table, pd.DataFrame):
            is_known = (self._positions(table.columns) >= 0) | table.columns.isin(self.categorical)
            table = table.loc[:, is_known] if is_known.any() else table
        new = as_features(table, categorical=self.categorical)
        coded = {
            j: levels for j, levels in new.categories.items() if new.features[j] in self.categorical
        }
        stray = {j: levels for j, levels in new.categories.items() if j not in coded}
        values: Matrix = one_hot(replace(new, categories=stray).numbers(allow_missing=True), coded)
        names = encoded_names(new.features, coded)
        for j in coded:
            # A level that no new patient has is 0 for them, and not missing.
            is_level = self.features.astype(str).str.startswith(f"{new.features[j]}=")
            unseen = self.features[is_level].difference(names)
            zeros = np.outer(new.values[:, j] * 0, np.zeros(len(unseen)))
            values, names = np.hstack([values, zeros]), names.append(unseen)
        positions = self._positions(names)
        if not (positions >= 0).any():
            raise no_known_feature(new.features, self.features)
        columns = np.flatnonzero(positions >= 0)
        return FeatureMatrix(values[:, columns], new.samples, names[columns]), positions[columns]

    def _positions(self, names: pd.Index) -> np.ndarray:
        positions = self.features.get_indexer(names)
        if 2 * (positions >= 0).sum() < min(len(self.features), len(names)):
            unknown = np.flatnonzero(positions < 0)
            positions[unknown] = synonyms(names[unknown].tolist(), self.features.tolist())
        return np.where(pd.Index(positions).duplicated(), -1, positions)
