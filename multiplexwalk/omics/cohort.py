"""A cohort: omics tables, and what else is known of their samples."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from multiplexwalk.checks import counted
from multiplexwalk.display import Displayed


@dataclass(frozen=True, repr=False, eq=False)
class Cohort(Displayed):
    """Omics `tables` by name, samples in rows, with tables on the same sample ids.

    `labels` are known subtypes. `notes` say what was read, chosen and matched, and `files` are
    where it came from.
    """

    tables: dict[str, pd.DataFrame]
    survival: pd.DataFrame | None = None
    clinical: pd.DataFrame | None = None
    labels: pd.Series | None = None
    notes: list[str] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)

    def _headline(self) -> str:
        known = [n for n in ("survival", "clinical", "labels") if getattr(self, n) is not None]
        tables = f"{counted(len(self.tables), 'table')} ({', '.join(map(str, self.tables))})"
        return ", ".join([tables, *known])

    def _overview(self) -> pd.DataFrame:
        shapes = {name: table.shape for name, table in self.tables.items()}
        return pd.DataFrame(shapes, index=["samples", "features"]).T
