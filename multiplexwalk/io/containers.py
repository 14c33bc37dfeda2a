"""Binary files that hold tables, each read by its own library: workbooks, Parquet, h5ad, h5mu."""

import math
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from multiplexwalk.checks import preview, require_extra
from multiplexwalk.errors import InputError
from multiplexwalk.io.cells import simplified
from multiplexwalk.io.options import Reading, Worksheet, option
from multiplexwalk.io.probe import Row, is_remark, may_be_id
from multiplexwalk.io.sheet import FEWEST_HEAD_ROWS, HEAD_ROWS, Body, Sheet
from multiplexwalk.io.source import ZIP, peek, require_expansion
from multiplexwalk.io.vocabulary import KNOWN
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.remarks import Remarks

if TYPE_CHECKING:
    from h5py import Group
    from python_calamine import CalamineSheet

WORKBOOKS = (ZIP, b"\xd0\xcf\x11\xe0")
PARQUET = b"PAR1\x15"
HDF5 = (b"\x89HDF", b"MuData (")
# A worksheet is held with all its empty cells, so it may span this many for each that is filled,
# and this many more.
MAX_SPARSITY, _FREE_CELLS = 100, 1_000_000


class FrameSheet(Sheet):
    """Cells that have their types already. `names`, if given, are its first line."""

    def __init__(self, frame: pd.DataFrame, how: Reading, names: list[str] | None = None) -> None:
        self._frame, self._names = frame.set_axis(np.arange(len(frame)) + 1 + bool(names)), names
        self.probe(max(FEWEST_HEAD_ROWS, min(HEAD_ROWS, 10_000 // max(frame.shape[1], 1))))
        if names and how.header is not None:
            raise InputError(f"this file names its own columns. Leave out {option('header')}.")
        super().__init__(self.rows, self.remarks, "\t", replace(how, header=True) if names else how)

    def probe(self, n_rows: int) -> None:
        self.rows, self.remarks = [Row(1, self._names)] if self._names else [], []
        head = self._frame.head(n_rows).astype(object)
        for line, values in zip(head.index, head.to_numpy(), strict=True):
            cells = list(map(cell_text, values))
            if not is_remark(cells[0]) or (self.rows and may_be_id(cells[0])):
                self.rows += [Row(line, cells)] * any(cells)
            elif not self.rows:
                self.remarks.append(Row(line, [cells[0].lstrip("# "), *cells[1:]]))

    def read(
        self, text: Sequence[int], numeric: Sequence[int] = (), *, ragged: bool = False
    ) -> Body:
        frame = self._frame.loc[self.offset + 1 :].dropna(how="all")
        first = map(cell_text, frame.iloc[:, 0].tolist())
        frame = frame[np.array([not is_remark(cell) or may_be_id(cell) for cell in first], bool)]
        labels = frame.iloc[:, list(text)].astype(object).map(cell_text).set_axis(text, axis=1)
        block = frame.iloc[:, list(numeric)]
        try:
            numbers = block.astype(float).to_numpy(copy=True)
        except ValueError, TypeError:  # numbers stored as text
            columns = [pa.array(map(cell_text, cells), pa.string()) for _, cells in block.items()]
            numbers = self.numbers(columns, numeric, pa.array(labels.iloc[:, 0]), frame.index)
        return Body(labels.astype(str), numbers)


def cell_text(cell: object) -> str:
    if isinstance(cell, float):  # a workbook stores the id 7157 as 7157.0
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell).strip() if isinstance(cell, str) or pd.isna(cell) is not True else ""


@contextmanager
def _parsing(kind: str) -> Iterator[None]:
    """These libraries raise errors of every class on a damaged file."""
    try:
        yield
    except InputError, ModuleNotFoundError, MemoryError:
        raise
    except Exception as error:
        raise InputError(
            f"this is not a readable {kind} file ({error}). Save or download it again."
        ) from error


def worksheet(file: IO[bytes], chosen: Worksheet, notes: Remarks) -> pd.DataFrame:
    """The chosen worksheet, or else the first with a table, preferring one with a known heading."""
    from python_calamine import CalamineWorkbook

    with _parsing("Excel"):
        if peek(file).startswith(ZIP):
            _require_workbook_limits(file)
        book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names if chosen is None else [_sheet_name(book.sheet_names, chosen)]
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheets = [sheet for sheet in every if sheet.height]
        if not sheets:
            raise InputError("the workbook or worksheet is empty. Check that it was saved.")
        sheet = max(sheets, key=_promise)
        rows = sheet.to_python()
    if len(sheets) > 1:
        others = preview(other.name for other in sheets if other is not sheet)
        notes.warn(
            f"read the worksheet {sheet.name!r} and not {others}. Choose with {option('sheet')}."
        )
    # The lines keep the numbers that the worksheet shows.
    above = [[""] * sheet.width] * (sheet.start or (0,))[0]
    frame = pd.DataFrame(above + rows, dtype=object)
    return frame.mask(frame == "")


def _sheet_name(names: list[str], chosen: str | int) -> str:
    options = {str(place): name for place, name in enumerate(names, 1)}
    options |= {name.casefold(): name for name in names if isinstance(chosen, str)}
    if str(chosen).casefold() not in options:
        raise InputError(f"there is no worksheet {chosen!r}; found {preview(names, 20)}.")
    return options[str(chosen).casefold()]


def _promise(sheet: "CalamineSheet") -> tuple[bool, bool]:
    is_table = sheet.height > 1 and sheet.width > 1
    is_legend = re.search(r"(?i)note|read.?me|legend|content|dictionary|description", sheet.name)
    corners = (simplified(str(row[0])) for row in sheet.to_python(nrows=5))
    return is_table, not is_legend and any(name in KNOWN or not name for name in corners)


def _require_workbook_limits(file: IO[bytes]) -> None:
    archive = zipfile.ZipFile(file)
    for member in archive.infolist():
        require_expansion(member.file_size, member.compress_size)
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
            continue
        n_filled = height = width = 0
        with archive.open(member) as xml:
            for block in iter(partial(xml.read, 2**22), b""):
                places = re.findall(rb'c [^>]*?\br="([A-Z]+)(\d+)"[^>/]*>', block)
                n_filled += len(places)
                for letters in {letters for letters, _ in places}:
                    width = max(width, sum((c - 64) * 26**i for i, c in enumerate(letters[::-1])))
                height = max([height, *map(int, {number for _, number in places})])
        if height * width > _FREE_CELLS + MAX_SPARSITY * n_filled:
            raise InputError(
                f"a worksheet spans {height:,} rows and {width:,} columns, nearly all empty. "
                "Delete the stray cell far from the table, which Ctrl+End finds."
            )
        require_memory(100 * height * width, "this workbook", "Save the table as text.")
    file.seek(0)


def parquet_sheet(file: IO[bytes], how: Reading) -> FrameSheet:
    """A Parquet table, with any stored index as its first column."""
    from pyarrow import parquet

    with _parsing("Parquet"):
        source = parquet.ParquetFile(file)
        n_cells = source.metadata.num_rows * source.metadata.num_columns
        require_memory(24 * n_cells, "reading this table", "Keep fewer features.")
        frame = source.read().to_pandas()
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        ids = frame.index.to_frame(index=False).set_axis(
            [n or "" for n in frame.index.names], axis=1
        )
        frame = pd.concat([ids, frame.reset_index(drop=True)], axis=1)
    return FrameSheet(frame, how, [str(name).strip() for name in frame.columns])


def observations_sheet(file: IO[bytes], how: Reading) -> FrameSheet:
    """The sample annotations of an h5ad file."""
    with _hdf5(file) as (root, read):
        frame = read(root["obs"]).rename_axis("sample").reset_index(allow_duplicates=True)
    return FrameSheet(frame, how, list(map(str, frame.columns)))


def modalities(file: IO[bytes]) -> dict[str, pd.DataFrame]:
    """The `X` of each modality of an h5mu file, or of an h5ad file under the name ''."""
    with _hdf5(file) as (root, read):
        groups = dict(root["mod"]) if "mod" in root else {"": root}
        order = list(root["mod"].attrs.get("mod-order", groups)) if "mod" in root else [""]
        return {name: _observations(groups[name], read) for name in order}


@contextmanager
def _hdf5(file: IO[bytes]) -> Iterator[tuple["Group", Callable[..., Any]]]:
    anndata, h5py = require_extra("anndata", "anndata"), require_extra("h5py", "anndata")
    with _parsing("h5ad or h5mu"), h5py.File(file) as root, warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        yield root, anndata.io.read_elem


def _observations(group: "Group", read: Callable[..., Any]) -> pd.DataFrame:
    if "X" not in group:
        raise InputError("there is no matrix X. Copy the layer that you need to X, and save again.")
    samples, features = read(group["obs"]).index, read(group["var"]).index
    require_memory(
        12 * len(samples) * len(features),
        f"a dense table of {len(samples):,} x {len(features):,}",
        "Keep the most variable features, or take its neighbour graph with Layer.from_anndata.",
    )
    values = read(group["X"]).astype(float, copy=False)
    dense = values.toarray() if hasattr(values, "toarray") else values
    return pd.DataFrame(dense, index=samples, columns=features, copy=False)
