"""Columns to text, a block of rows at a time. Every format is assembled from these parts.

The work is done by Arrow's kernels: no Python object is made for a cell, and a file of any length
needs the memory of a few blocks.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.runtime.staging import PathLike, atomic_path
from multiplexwalk.runtime.threads import run_threads, spans

Escape = Callable[[str], str]

# A block has about this many cells. Each field has a cost in each block, so many get more rows.
_BLOCK_CELLS, _ROWS_OF_MANY_FIELDS = 2**17, 2**10
# Text that no format changes, other than by quoting it.
_ORDINARY = r"^\w[\w .:@+-]*$"
# Arrow's default allocator would hold on to several times the memory in use.
_POOL = pa.system_memory_pool()
_LONGEST = np.iinfo(np.int64).max
_JSON = json.JSONEncoder(allow_nan=False, separators=(",", ":"))
_TYPES = {"boolean": bool, "integer": np.int64, "floating": float, "mixed-integer-float": float}


def typed(column: pd.Series | pd.Index) -> pa.Array:
    """A column under one type: boolean, long, double, or else dictionary-coded text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, labels = np.asarray(column.array.codes), typed(column.dtype.categories)
        if pa.types.is_dictionary(labels.type):
            return _coded(codes, labels.dictionary_decode())
        return labels.take(pa.array(codes, mask=codes < 0))
    kind = pd.api.types.infer_dtype(column)
    if kind in _TYPES and not (kind == "integer" and (abs(column.dropna()) > _LONGEST).any()):
        values = column.to_numpy(_TYPES[kind], na_value=_TYPES[kind](0))
        return pa.array(values, mask=np.asarray(column.isna()))
    if kind != "string":
        column = column.astype(object).map(str, na_action="ignore")
    codes, labels = pd.factorize(column)
    return _coded(codes, _texts(np.asarray(labels, dtype=object)))


def _texts(labels: np.ndarray | list[str]) -> pa.Array:
    return pa.array(labels, pa.string(), memory_pool=_POOL)


def _join(*parts: pa.Array | str, **options: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "", memory_pool=_POOL, **options)


def _coded(codes: np.ndarray, labels: pa.Array) -> pa.Array:
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), labels)


def to_column(values: pa.Array) -> pd.Series:
    """Back to pandas, where whole numbers and booleans keep their type beside missing cells."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return values.to_pandas(types_mapper=nullable.get if values.null_count else None)


def plain(column: pd.Series, *, infinities: bool = True) -> pd.Series:
    """The column as a file holds it, under one of the four types of `typed`."""
    if pd.api.types.infer_dtype(column) == "string":
        return column
    return to_column(typed(column) if infinities else finite(typed(column)))


def finite(values: pa.Array) -> pa.Array:
    """Leave out infinities, which neither JSON nor Cytoscape accepts."""
    if pa.types.is_floating(values.type):
        return pc.if_else(pc.is_finite(values), values, None)
    return values


def type_name(values: pa.Array) -> str:
    """The name that GraphML and CX2 share for the type of a `typed` column."""
    names = {pa.bool_(): "boolean", pa.int64(): "long", pa.float64(): "double"}
    return names.get(values.type, "string")


class Field:
    """A `typed` column's text between `before` and `after`. A missing cell gives no text."""

    def __init__(
        self,
        values: pa.Array,
        escape: Escape = str,
        before: str = "",
        after: str = "",
    ) -> None:
        self._values, self._before, self._after = values, before, after
        self._labels = None
        self._rows: np.ndarray | None = None
        if pa.types.is_dictionary(values.type):
            labels, opening, closing = values.dictionary, "", ""
            if pc.all(pc.match_substring_regex(labels, _ORDINARY)).as_py():
                opening, _, closing = escape("x").partition("x")
            else:
                labels = _texts([escape(label) for label in labels.to_pylist()])
            self._values = values.indices
            self._labels = _join(before + opening, labels, closing + after)

    def take(self, rows: np.ndarray) -> "Field":
        """The same cells in another order, without escaping them again."""
        taken = copy(self)
        taken._rows = rows
        return taken

    def block(self, span: slice) -> pa.Array:
        values = self._values[span] if self._rows is None else self._values.take(self._rows[span])
        if self._labels is not None:
            return self._labels.take(values)
        text = values.cast(pa.string())
        ending: pa.Array | str = self._after
        if pa.types.is_floating(values.type):
            # Readers that guess a column's type from its first cell must see 1.0, not 1.
            whole = pc.ascii_is_decimal(pc.ascii_ltrim(text, "-"))
            ending = pc.if_else(whole, ".0" + self._after, self._after)
        return _join(self._before, text, ending)


class Numbers:
    """Neighbouring columns of numbers as one field, however many they are."""

    def __init__(self, values: np.ndarray, separator: str) -> None:
        self._values, self._separator, self.width = values, separator, values.shape[1]

    def block(self, span: slice) -> pa.Array:
        cells = Field(pa.array(self._values[span].ravel(), from_pandas=True)).block(slice(None))
        starts = np.arange(0, len(cells) + 1, self.width)
        return pc.binary_join(
            pa.ListArray.from_arrays(starts, cells.fill_null("")), self._separator
        )


Row = list[Field | Numbers | str]


def write_rows(stream: BinaryIO, parts: Row, n_rows: int, separator: str = "") -> None:
    """Write `parts` side by side for each row, with `separator` between rows."""

    def block(span: slice) -> pa.Buffer:
        cells = [part if isinstance(part, str) else part.block(span) for part in parts]
        rows = _join(separator, *cells, null_handling="replace")
        _, offsets, text = rows.buffers()
        end = np.frombuffer(offsets, np.int32)[len(rows)]
        return text[0 if span.start else len(separator) : end]

    width = sum(part.width if isinstance(part, Numbers) else 1 for part in parts)
    size = max(_BLOCK_CELLS // max(width, 1), min(len(parts), _ROWS_OF_MANY_FIELDS))
    for text in run_threads(block, spans(n_rows, size)):
        stream.write(text)


def json_members(table: pd.DataFrame) -> list[Field]:
    """The members of a JSON object for each row. The first column must have no missing cell."""
    return [
        Field(finite(typed(column)), json_text, f"{',' if position else ''}{json_text(name)}:")
        for position, (name, column) in enumerate(table.items())
    ]


def json_text(value: object) -> str:
    return _JSON.encode(value)


@contextmanager
def output(path: PathLike) -> Iterator[BinaryIO]:
    """A stream that becomes `path` once it is complete, compressed if the name ends in .gz."""
    with (
        atomic_path(path) as draft,
        pa.output_stream(draft, "gzip" if _is_gzip(path) else "detect") as stream,
    ):
        yield stream


def split_name(path: PathLike) -> tuple[str, str]:
    """A file's stem and its suffix in lower case, leaving aside a final .gz."""
    name = Path(Path(path).stem if _is_gzip(path) else path)
    return name.stem, name.suffix.lower()


def _is_gzip(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"
