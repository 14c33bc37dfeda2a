"""A study's batches and covariates, from what the user named to a table for each layer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from multiplexwalk.checks import quoted, require_choice, require_type, require_unique
from multiplexwalk.convert.omics_layers import PerLayer
from multiplexwalk.errors import InputError, about
from multiplexwalk.names import require_known
from multiplexwalk.numerics.spectra.pca import residuals
from multiplexwalk.omics.assays import DATA_TYPES, judge_assay
from multiplexwalk.omics.cleaning import one_hot
from multiplexwalk.omics.cohort import Cohort
from multiplexwalk.omics.covariates import Covariates, nuisance_basis
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.preprocessing import at_equal_depth, preprocess
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import held_warnings, warn
from multiplexwalk.study.technical import log_depths, missingness
from multiplexwalk.subtypes.clinical import clinical_column

# Clinical columns by name, or the values themselves by sample id.
Columns: TypeAlias = str | Covariates | Sequence[str | pd.Series]


class Nuisances(NamedTuple):
    """The options of `fusion.run`, by layer. A layer that has none of one is not listed in it."""

    data_type: dict[str, str]
    batch: dict[str, pd.DataFrame]
    adjust: dict[str, pd.DataFrame]

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "data_type": self.data_type,
            "batch": {layer: list(table) for layer, table in self.batch.items()},
            "adjust": {layer: list(table) for layer, table in self.adjust.items()},
        }

    @property
    def batches(self) -> Iterator[pd.Series]:
        """Each different batch column, once."""
        seen: list[pd.Series] = []
        for table in self.batch.values():
            for _, column in table.items():
                if not any(column.name == one.name and column.equals(one) for one in seen):
                    seen.append(column)
                    yield column


def study_nuisances(
    cohort: Cohort,
    tables: dict[str, FeatureMatrix],
    data_type: PerLayer[str | None],
    batch: PerLayer[Columns | None],
    adjust: PerLayer[Columns | None],
) -> Nuisances:
    types = _by_layer("data_type", data_type, tables)
    for stated in types.values():
        require_choice("data_type", stated, DATA_TYPES)
    batches, covariates = {}, {}
    for layer, given in _by_layer("batch", batch, tables).items():
        columns = _columns("batch", given)
        batches[layer] = [
            clinical_column(cohort, one, "batch") if isinstance(one, str) else one
            for one in columns
        ]
    lacks_depth = set()
    for layer, given in _by_layer("adjust", adjust, tables).items():
        found = [
            _covariate(cohort, one, tables[layer], types.get(layer))
            if isinstance(one, str)
            else one
            for one in _columns("adjust", given)
        ]
        covariates[layer] = [column for column in found if column is not None]
        if len(covariates[layer]) < len(found):
            lacks_depth.add(layer)
    # Asked of all layers at once, the depth is taken out of those that have one.
    if lacks_depth and (isinstance(adjust, Mapping) or len(lacks_depth) == len(tables)):
        raise InputError(
            f"there is no depth to adjust for in layer {min(lacks_depth)!r}: only a wide table of "
            "counts, intensities or peaks has one. Set its data_type, or leave the depth out."
        )
    return Nuisances(types, _joined(batches), _joined(covariates))


def require_separable(nuisances: Nuisances, known: pd.Series | None, samples: pd.Index) -> None:
    """Refuse a batch that would take every difference between the known subtypes with it."""
    if known is None:
        return
    for batch in nuisances.batches:
        both = pd.DataFrame({"batch": batch.reindex(samples), "known": known.reindex(samples)})
        both = both.dropna()
        n_pairs, n_batches = len(both.drop_duplicates()), both["batch"].nunique()
        if both["known"].nunique() > 1 and n_pairs == n_batches < len(both):
            raise InputError(
                f"the batch {quoted(batch.name)} cannot be separated from the known subtypes: each "
                f"of its {n_batches:,} batches holds only one of them, so taking it out would take "
                "their differences out too. Leave out the batch, or the known subtypes."
            )


@working("Taking out batches and covariates")
def without_nuisances(
    tables: dict[str, FeatureMatrix], nuisances: Nuisances, samples: pd.Index
) -> dict[str, FeatureMatrix]:
    """The tables feature by feature, for the markers, less the batches and covariates."""
    adjusted = dict(tables)
    for name, table in tables.items():
        data_type, batch, adjust = (option.get(name) for option in nuisances)
        if batch is None and adjust is None:
            continue
        if not isinstance(table.values, np.ndarray):
            warn(
                f"the markers of layer {name!r} still hold its batches and covariates, as taking "
                "them out would make a sparse table dense. Give it as a dense table to do so."
            )
            continue
        table = table.select(samples)
        with about(f"layer {name!r}"), held_warnings():  # all were given when it was prepared
            scaled = preprocess(
                at_equal_depth(table, data_type), max_missing=1, data_type=data_type
            )
            values = residuals(scaled.values, nuisance_basis(table.samples, batch, adjust))
        is_gap = np.isnan(one_hot(table.values, table.categories))[:, scaled.scaling.kept]
        # Of a feature that the batches explain in full, only rounding errors are left.
        values = np.where(is_gap, np.nan, values.round(9))
        adjusted[name] = FeatureMatrix(values, scaled.samples, scaled.features)
    return adjusted


def _by_layer(option: str, given: object, tables: dict[str, FeatureMatrix]) -> dict[str, Any]:
    by_layer = given if isinstance(given, Mapping) else dict.fromkeys(tables, given)
    require_known(option, by_layer, tables, "layers")
    return {layer: one for layer, one in by_layer.items() if one is not None}


def _columns(option: str, given: object) -> list[str | pd.Series]:
    if isinstance(given, pd.DataFrame):
        given = [column for _, column in given.items()]
    columns = []
    listed: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    for one in listed:
        wanted = f"a clinical column's name, or a Series or DataFrame by sample id, for {option}"
        require_type(one, str | pd.Series, wanted)
        columns.append(one if isinstance(one, str) or one.name is not None else one.rename(option))
    return columns


def _covariate(
    cohort: Cohort, name: str, table: FeatureMatrix, data_type: str | None
) -> pd.Series | None:
    is_clinical = cohort.clinical is not None and name in cohort.clinical
    if is_clinical or name not in ("depth", "missingness"):
        return clinical_column(cohort, name, "covariate")
    if name == "missingness":
        return missingness(table)
    assay = judge_assay(table.floats(), bool(table.categories), data_type)
    return log_depths(table, assay.data_type)


def _joined(columns: dict[str, list[pd.Series]]) -> dict[str, pd.DataFrame]:
    for listed in columns.values():
        for column in listed:
            require_unique(column.index, f"the sample ids of {quoted(column.name)}")
    return {layer: pd.concat(listed, axis=1) for layer, listed in columns.items() if listed}
