"""A matrix with the names of its samples and features: the form in which every table travels."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import preview, quoted, require_unique
from multiplexwalk.errors import InputError
from multiplexwalk.names import own_names
from multiplexwalk.numerics.sparse import Matrix, stored, with_stored
from multiplexwalk.omics.values import as_numbers


@dataclass(frozen=True, eq=False, repr=False)
class FeatureMatrix:
    """`values` may share the user's memory, so they are never written to. A gap is NaN.

    The column at a position in `categories` holds codes into those sorted levels.
    """

    values: Matrix
    samples: pd.Index
    features: pd.Index
    categories: Mapping[int, pd.Index] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_unique(self.samples, "sample ids")

    def __len__(self) -> int:
        return len(self.samples)

    def floats(self) -> Matrix:
        return with_stored(self.values, stored(self.values).astype(float, copy=False))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def take(self, rows: np.ndarray) -> Self:
        """The samples at these positions, or of this mask."""
        return replace(self, values=self.values[rows], samples=self.samples[rows])

    def select(self, samples: pd.Index) -> Self:
        """Those of `samples` that it has, in their order."""
        rows = self.samples.get_indexer(samples)
        return self.take(rows[rows >= 0])

    def numbers(self, *, allow_missing: bool = False) -> Matrix:
        """The values as floats, or an error that names the first category or gap."""
        for column, levels in self.categories.items():
            row = int(np.argmax(self.values[:, column] >= 0))
            raise InputError(
                f"{_place(self.samples[row], self.features[column])} holds the text "
                f"{quoted(levels[int(self.values[row, column])])}. "
                "Drop that column, or use metric='gower' for a mixed table."
            )
        values = self.floats()
        if not allow_missing:
            self.refuse(np.isnan(stored(values)), "Correct it; mw.preprocess fills missing values.")
        return values

    def refuse(self, is_bad: np.ndarray, advice: str) -> None:
        """Raise for the first of the stored values that `is_bad`, if there is one."""
        if not is_bad.any():
            return
        first, values = int(is_bad.argmax()), self.values
        if isinstance(values, np.ndarray):
            row, column = divmod(first, values.shape[1])
        else:
            row, column = int(values.indptr.searchsorted(first, "right")) - 1, values.indices[first]
        place = _place(self.samples[row], self.features[column])
        raise InputError(f"{place} is {values[row, column]:g}. {advice}")

    def to_frame(self) -> pd.DataFrame:
        """A DataFrame of its own, with sparse columns if the values are sparse."""
        if isinstance(self.values, np.ndarray):
            table = pd.DataFrame(self.values, copy=True)
        else:
            columns, as_array = self.values.tocsc(), pd.arrays.SparseArray.from_spmatrix
            # pandas' own conversion fills the gaps of a float matrix with NaN in some versions.
            table = pd.DataFrame({j: as_array(columns[:, [j]]) for j in range(columns.shape[1])})
        table.index, table.columns = self.samples.view(), self.features.view()
        return table


Table: TypeAlias = (
    pd.DataFrame | pd.Series | np.ndarray | sparse.sparray | sparse.spmatrix | FeatureMatrix
)


def as_features(
    table: Table | Sequence[object],
    samples: Collection[Hashable] | None = None,
    *,
    categorical: Collection[Hashable] = (),
) -> FeatureMatrix:
    """Check a user's table. Columns of words, and those named `categorical`, become categories."""
    if isinstance(table, FeatureMatrix) and samples is None:
        return table
    if isinstance(table, FeatureMatrix):
        values, rows, features, categories = (
            table.values,
            table.samples,
            table.features,
            table.categories,
        )
    elif sparse.issparse(table):
        values, categories = sparse.csr_array(table), {}
        if not values.has_canonical_format:
            values = values.astype(float)
            values.sum_duplicates()
        rows, features = map(pd.RangeIndex, values.shape)
    else:
        frame = _as_frame(table)
        rows, features = frame.index, frame.columns
        values, categories = _frame_values(frame, categorical)
    if samples is not None and len(samples) != len(rows):
        raise InputError(f"{len(samples)} names were given for {len(rows)} rows.")
    if 0 in values.shape:
        raise InputError(f"the table is empty: {len(rows)} samples by {len(features)} features.")
    names = own_names(rows if samples is None else samples)
    matrix = FeatureMatrix(values, names, features, categories)
    matrix.refuse(np.isinf(stored(values)), "Correct it, or make it NaN if it means missing.")
    return matrix


def _as_frame(table: object) -> pd.DataFrame:
    is_array = isinstance(table, np.ndarray | list | tuple) and np.ndim(table) in (1, 2)
    if not (is_array or isinstance(table, pd.DataFrame | pd.Series)):
        raise InputError(
            f"expected one table with samples in rows; found {type(table).__name__}. Read a file "
            "with mw.read_table; for AnnData and MuData use Layer.from_anndata or "
            "Multiplex.from_mudata."
        )
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)


def _frame_values(
    frame: pd.DataFrame, categorical: Collection[Hashable]
) -> tuple[Matrix, dict[int, pd.Index]]:
    dtypes = frame.dtypes.unique()
    if len(dtypes) and all(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return _sparse_values(frame), {}
    numeric = [dtype for dtype in dtypes if isinstance(dtype, np.dtype) and dtype.kind in "biuf"]
    is_named = frame.columns.isin(categorical) if len(categorical) else False
    is_plain = frame.dtypes.isin(numeric).to_numpy() & np.logical_not(is_named)
    if is_plain.all():
        return frame.to_numpy(dtype=dtypes[0] if len(dtypes) == 1 else float), {}
    values, categories = np.empty(frame.shape), {}
    values[:, is_plain] = frame.loc[:, is_plain].to_numpy(float)
    for j in np.flatnonzero(~is_plain).tolist():
        column = frame.iloc[:, j]
        if column.name in categorical or _holds_categories(column):
            codes, categories[j] = pd.factorize(column.astype(str).where(column.notna()), sort=True)
            values[:, j] = np.where(codes < 0, np.nan, codes)
        else:
            values[:, j] = as_numbers(column)[0]
    return values, categories


def _holds_categories(column: pd.Series) -> bool:
    """Words among mostly numbers are a slip, and an error."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return bool(column.count())
    is_word = as_numbers(column)[1]
    if is_word.any() and 2 * is_word.sum() <= column.count():
        row = is_word.argmax()
        raise InputError(
            f"{_place(column.index[row], column.name)} holds the text {quoted(column.iloc[row])} "
            "among numbers. Correct it, or make it NaN if it means missing."
        )
    return bool(is_word.any())


def _sparse_values(table: pd.DataFrame) -> Matrix:
    """What a column does not store is its fill value, so a gap stays a gap."""
    columns = [column.array for _, column in table.items()]
    data = np.concatenate([column.sp_values for column in columns], dtype=float)
    # Some versions of pandas turn the zeros of a SciPy matrix into NaN, which leaves few values.
    is_from_scipy = 2 * len(data) < table.size and data.all()
    fills = pd.Series([column.fill_value for column in columns], dtype=float)
    if (fills.fillna(0) if is_from_scipy else fills).ne(0).any():
        return table.sparse.to_dense().to_numpy(float)
    rows = np.concatenate([column.sp_index.indices for column in columns])
    indptr = np.cumsum([0, *(column.npoints for column in columns)])
    return sparse.csc_array((data, rows, indptr), shape=table.shape).tocsr()


def _place(sample: Hashable, feature: Hashable) -> str:
    return f"sample {quoted(sample)}, feature {quoted(feature)}"


def no_known_feature(new: pd.Index, training: pd.Index) -> InputError:
    return InputError(
        f"none of its features ({preview(new, 3)}) is among the training "
        f"features ({preview(training, 3)})."
    )
