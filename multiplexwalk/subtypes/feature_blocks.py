"""A cohort's features a block at a time, on the scale on which single features are compared."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from multiplexwalk.errors import InputError, about
from multiplexwalk.numerics.sparse import Matrix, as_dense
from multiplexwalk.omics.cleaning import encoded_names, one_hot
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.omics.preprocessing import at_equal_depth, preprocess
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.threads import spans
from multiplexwalk.subtypes.grouping import Grouping

_BLOCK_VALUES = 2**16
# The type of a table is judged by this many of its features, spread evenly.
_TYPE_FEATURES = 500


class LabelledLayer(NamedTuple):
    """What a block of a layer's features is scored with."""

    rows: np.ndarray
    codes: np.ndarray
    n_subtypes: int
    is_counts: bool

    def lines(self, block: Matrix) -> np.ndarray:
        """Features by labelled samples, with counts as log2(x + 1)."""
        lines = np.array(as_dense(block)[self.rows].T, dtype=float, order="C")
        if self.is_counts:
            np.log2(lines + 1, out=lines, where=~(lines < 0).any(axis=1, keepdims=True))
        return lines


class _Blocks(Sequence[tuple[str, Matrix]]):
    """The tables in blocks of features. Cutting can copy, so a block is cut only on demand."""

    def __init__(self, tables: Mapping[str, Matrix]) -> None:
        self._values = {
            name: table if isinstance(table, np.ndarray) else table.tocsc()
            for name, table in tables.items()
        }
        self._spans = [
            (name, span)
            for name, table in tables.items()
            for span in spans(table.shape[1], max(8, _BLOCK_VALUES // table.shape[0]))
        ]

    def __len__(self) -> int:
        return len(self._spans)

    def __getitem__(self, number: int) -> tuple[str, Matrix]:  # type: ignore[override]
        name, span = self._spans[number]
        return name, self._values[name][:, span]


class LabelledFeatures:
    """Every feature of some tables. `names` has the `layer` and the name of each `feature`."""

    def __init__(self, tables: dict[str, FeatureMatrix], grouping: Grouping) -> None:
        self._values, self._layers, features = {}, {}, []
        for name, table in tables.items():
            with about(f"layer {name!r}"):
                single, is_counts = as_single_features(table)
            rows, codes = grouping.rows_in(table.samples)
            self._values[name] = single.values
            self._layers[name] = LabelledLayer(rows, codes, len(grouping.names), is_counts)
            features.append(single.features.to_numpy(object))
        layers = np.fromiter(tables, object).repeat(list(map(len, features)))
        self.names = pd.DataFrame({"layer": layers, "feature": np.concatenate(features)})

    def score(
        self,
        function: Callable[[dict[str, LabelledLayer], tuple[str, Matrix]], np.ndarray],
        n_jobs: int | None,
        progress: str,
        is_wanted: np.ndarray | None = None,
    ) -> np.ndarray:
        """For each feature that is wanted, its row of what `function` makes of its block."""
        tables = self._values
        if is_wanted is not None and not is_wanted.all():
            masks = np.split(is_wanted, np.cumsum([own.shape[1] for own in tables.values()]))
            tables = {
                n: own[:, mask] for (n, own), mask in zip(tables.items(), masks, strict=False)
            }
        parts = run_tasks(function, self._layers, _Blocks(tables), n_jobs=n_jobs, progress=progress)
        return np.concatenate(list(parts))


def by_name(names: pd.DataFrame) -> np.ndarray:
    """The positions of the features in the order of their layers' names, and then their own."""
    return names.astype(str).sort_values(["layer", "feature"]).index.to_numpy()


def best_first(order: np.ndarray, *keys: ArrayLike) -> np.ndarray:
    """`order`, sorted by the first of the keys in which two features differ."""
    return order[np.lexsort([np.asarray(key)[order] for key in reversed(keys)])]


def as_single_features(table: FeatureMatrix) -> tuple[FeatureMatrix, bool]:
    """The table with a 0/1 column for each category, and whether it holds counts."""
    if table.categories:
        names = encoded_names(table.features, table.categories)
        return FeatureMatrix(one_hot(table.values, table.categories), table.samples, names), False
    probed = slice(None, None, 1 + table.shape[1] // _TYPE_FEATURES)
    some = FeatureMatrix(table.values[:, probed], table.samples, table.features[probed])
    try:
        is_counts = preprocess(some, max_missing=1).scaling.is_logged
    except InputError:  # nothing varies
        return table, False
    return at_equal_depth(table) if is_counts else table, is_counts
