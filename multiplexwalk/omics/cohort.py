"""A cohort: omics tables, and what else is known of their samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, require_mapping, require_type
from multiplexwalk.display import Displayed
from multiplexwalk.errors import about
from multiplexwalk.names import union
from multiplexwalk.numerics.sparse import indicators, stack
from multiplexwalk.omics.matrix import FeatureMatrix, Table, as_features


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Displayed):
    """Omics tables, and what else is known of their samples.

    A cohort is accepted wherever tables are. Build one from your own DataFrames, or from files with
    `read_cohort`. Its parts use the same sample ids, but need not each have every sample. Each
    parameter becomes an attribute of the same name.

    Parameters
    ----------
    tables
        A table for each layer name, with samples in rows.
    survival
        The columns `time` and `event` (1 or 0), indexed by sample, if there is follow-up.
    clinical
        Anything else that is known of the samples, indexed by sample.
    labels
        Subtypes that are already known, by sample.
    notes
        Sentences that say what was read, chosen and matched.
    files
        The files that the parts came from, by name.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import pandas as pd
    >>> rna = pd.DataFrame({"TP53": [7.1, 5.2], "MYC": [3.3, 9.0]}, index=["P1", "P2"])
    >>> survival = pd.DataFrame({"time": [410, 95], "event": [0, 1]}, index=["P1", "P2"])
    >>> mw.Cohort({"rna": rna}, survival=survival)
    <Cohort: 1 table (rna), survival>
    """

    tables: Mapping[str, pd.DataFrame]
    survival: pd.DataFrame | None = None
    clinical: pd.DataFrame | None = None
    labels: pd.Series | None = None
    notes: list[str] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _require_mapping(self.tables)
        for name in ("survival", "clinical"):
            advice = f"Read a file with mw.read_{name}."
            require_type(getattr(self, name), pd.DataFrame | None, f"a {name} DataFrame", advice)

    def _headline(self) -> str:
        known = [n for n in ("survival", "clinical", "labels") if getattr(self, n) is not None]
        tables = f"{counted(len(self.tables), 'table')} ({', '.join(map(str, self.tables))})"
        return ", ".join([tables, *known])

    def _overview(self) -> pd.DataFrame:
        shapes = {name: np.shape(table) for name, table in self.tables.items()}
        return pd.DataFrame(shapes, index=["samples", "features"]).T


Tables: TypeAlias = Cohort | Mapping[str, Table]


def named_tables(tables: Tables) -> dict[str, FeatureMatrix]:
    """The checked tables of a cohort or a mapping, by layer name."""
    tables = tables.tables if isinstance(tables, Cohort) else tables
    _require_mapping(tables)
    checked = {}
    for name, table in tables.items():
        with about(f"layer {name!r}"):
            checked[name] = as_features(table)
    return checked


def one_or_more_tables(tables: Tables | Table) -> dict[str, FeatureMatrix]:
    """`named_tables`, where a lone table is the layer "features"."""
    is_list = isinstance(tables, list | tuple) and tables and getattr(tables[0], "ndim", 0) == 2
    if is_list or isinstance(tables, Cohort | Mapping):
        return named_tables(cast(Tables, tables))  # which asks for the names of a list
    return named_tables({"features": tables})


def all_samples(tables: Mapping[str, FeatureMatrix]) -> pd.Index:
    return union(table.samples for table in tables.values())


def side_by_side(tables: Mapping[str, FeatureMatrix]) -> FeatureMatrix:
    """One table of all the features, with zeros where a sample lacks a layer."""
    samples = all_samples(tables)
    blocks = [
        indicators(samples.get_indexer(table.samples), len(samples)) @ table.values
        for table in tables.values()
    ]
    values = stack(blocks, axis=1)
    return FeatureMatrix(values, samples, pd.RangeIndex(values.shape[1]))


def _require_mapping(tables: object) -> None:
    require_mapping(tables, "names to tables, such as {'rna': table}")
