"""The record of each sample and feature that was dropped, filled or changed."""

from collections.abc import Collection, Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np
import pandas as pd

COLUMNS = ["axis", "name", "action", "reason"]


class Record:
    def __init__(self) -> None:
        self._rows: list[tuple[str, Any, str, str]] = []

    def add(self, axis: str, names: Collection[Any], action: str, why: str | Sequence[str]) -> None:
        """Note `action` for each of `names`, with one reason for all or one for each."""
        reasons = repeat(why) if isinstance(why, str) else why
        self._rows += [(axis, name, action, r) for name, r in zip(names, reasons, strict=False)]

    def to_frame(self) -> pd.DataFrame:
        cells = np.fromiter(chain.from_iterable(self._rows), object).reshape(-1, len(COLUMNS))
        return pd.DataFrame(cells, columns=COLUMNS, dtype=object)
