"""Omics tables, with samples in rows."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview, require_choice, require_unique
from multiplexwalk.errors import InputError, about
from multiplexwalk.io import containers
from multiplexwalk.io.cells import matching, simplified, to_categories
from multiplexwalk.io.folders import read_folder
from multiplexwalk.io.matrix import to_matrix
from multiplexwalk.io.not_data import only_features, only_samples
from multiplexwalk.io.opening import as_sheet
from multiplexwalk.io.options import Header, Reading, Worksheet, option
from multiplexwalk.io.orientation import SIDES, Choice, orient, other
from multiplexwalk.io.raw_matrix import RawMatrix
from multiplexwalk.io.source import open_bytes, peek
from multiplexwalk.io.vocabulary import ANNOTATIONS, KNOWN, OUTCOME
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import Remarks
from multiplexwalk.runtime.staging import PathLike

_DATE = r"\d{1,2}-(?:Mar|Sep|Dec|Oct)$|\d{4}-\d\d-\d\d"
# A table is a clinical one if this share of its columns holds categories.
_MIXED_SHARE = 0.2


@working("Reading")
def read_table(
    path: PathLike,
    samples_in: str | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    id_column: str | None = None,
    header: Header = None,
    sheet: Worksheet = None,
    decimal: str | None = None,
    sample_sheet: PathLike | None = None,
) -> pd.DataFrame:
    r"""Read one omics table, and turn it so that its samples are in rows.

    Every option is for a file that leaves doubt. An `InputError` then names the one to give.

    Parameters
    ----------
    path
        Delimited text (compressed or not), wide or long; a workbook, Parquet or h5ad; the output of
        a known program, such as a MAF; or a folder with a file for each sample.
    samples_in
        "rows" or "columns", as the file has them.
    columns
        The columns of values: a name, a pattern or a list of those. In a pattern `*` is any text,
        and `{sample}` is the sample's name, as in "LFQ intensity {sample}".
    id_column
        The column that names the rows, where it is not the first.
    header
        The header's line, counted from 1.
    sheet
        A workbook's worksheet, by name or by its place from 1.
    decimal
        The decimal mark, "." or ",".
    sample_sheet
        For a folder, the table of each file's `File Name` and `Sample ID`, if it lies elsewhere.

    Returns
    -------
    pandas.DataFrame
        Samples by features, with ids as text. Its `attrs["notes"]` says what was read and chosen.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("rna.csv").write_text("gene,P1,P2\nTP53,7.1,5.2\nMYC,3.3,9.0\n")
    >>> mw.read_table("rna.csv").loc["P1"].to_dict()
    {'TP53': 7.1, 'MYC': 3.3}
    """
    if samples_in is not None:
        require_choice("samples_in", samples_in, SIDES)
    notes = Remarks(str(path))
    how = Reading(header, sheet, decimal, id_column, columns, sample_sheet)
    matrices = read_matrices(path, how, notes)
    if len(matrices) != 1:
        raise InputError(f"{path} holds the modalities {preview(matrices)}. Use read_omics.")
    (matrix,) = matrices.values()
    name = str(Path(path))
    choice = orient({name: matrix}, {name: samples_in} if samples_in else {}, {})[name]
    with about(name):
        table = to_table(matrix, choice, notes)
    table.attrs["notes"] = notes.lines
    return table


def read_matrices(path: PathLike, how: Reading, notes: Remarks) -> dict[str, RawMatrix]:
    """The file's table under the name '', or each modality of an h5mu file under its own."""
    if isinstance(path, str | Path) and Path(path).expanduser().is_dir():
        return {"": read_folder(Path(path).expanduser(), how, notes)}
    with open_bytes(path) as file:
        if how.sample_sheet:
            raise InputError(f"this is no folder. Leave out {option('sample_sheet')}.")
        if not peek(file).startswith(containers.HDF5):
            with as_sheet(file, how, notes) as sheet:
                return {"": to_matrix(sheet, Path(path).expanduser(), notes)}
        if how != Reading():
            raise InputError("h5ad and h5mu are read whole. Leave out the options for tables.")
        fixed = ("rows", "AnnData keeps observations in rows")
        return {
            name: RawMatrix(table.to_numpy(), table.index, table.columns, fixed=fixed)
            for name, table in containers.modalities(file).items()
        }


def to_table(matrix: RawMatrix, choice: Choice, notes: Remarks) -> pd.DataFrame:
    """Turn a matrix so that samples are rows, and check its ids."""
    side, reason = choice
    if matrix.fixed and matrix.fixed[0] != side:
        notes.warn(f"samples are taken from the {side}, as asked, though {matrix.fixed[1]}.")
    matrix = only_features(only_samples(matrix, side, notes), other(side), notes)
    if side == "columns":
        table = pd.DataFrame(matrix.values.T, matrix.columns, _named_rows(matrix), copy=False)
    else:
        table = pd.DataFrame(matrix.values, matrix.rows, matrix.columns, copy=False)
    categories = _categories(matrix, side, notes)
    if categories.shape[1]:
        table = pd.concat([table, categories.set_axis(table.index)], axis=1)
    if table.empty:
        raise InputError(f"found no numbers for any sample in the {side}. Is it the right file?")
    require_unique(table.index.where(table.index != ""), f"sample ids (in the {side})")
    table.index = table.index.rename("sample")
    table.columns = _distinct(table.columns.rename(None), notes)
    shape = f"{counted(len(table), 'sample')} and {counted(table.shape[1], 'feature')}"
    notes.note(f"{shape}; samples are in {side} ({reason}).")
    return table


def _named_rows(matrix: RawMatrix) -> pd.Index:
    """Feature names. Where one is blank, as in cBioPortal's files, the next id column serves."""
    names = matrix.rows
    blank = names == ""
    if blank.any() and matrix.text.shape[1]:
        names = names.where(~blank, matrix.text.iloc[:, 0].to_numpy())
    return names.where(names != "", "unnamed") if blank.any() else names


def _categories(matrix: RawMatrix, side: str, notes: Remarks) -> pd.DataFrame:
    """The text columns, if the table is evidently a clinical one. Otherwise they are left out."""
    text = matrix.text
    n_columns = text.shape[1] + len(matrix.columns)
    if side == "rows" and text.shape[1]:
        text = text.apply(to_categories)
        repeats = (text.nunique() > 1) & (text.nunique() < text.count())
        is_category = repeats.to_numpy() & [simplified(name) not in KNOWN for name in text]
        is_category &= ~matching(text, OUTCOME)
        if np.count_nonzero(is_category) >= _MIXED_SHARE * n_columns:
            notes.note(f"a mixed table, with categories in {preview(text.columns[is_category])}.")
            _report_left_out(list(text.columns[~is_category]), notes)
            return text.loc[:, is_category]
    _report_left_out(list(text.columns), notes, declared=matrix.fixed is not None)
    return pd.DataFrame()


def _report_left_out(names: list[str], notes: Remarks, *, declared: bool = False) -> None:
    if names:
        expected = declared or all(simplified(name) in ANNOTATIONS for name in names)
        report = notes.note if expected else notes.warn
        report(f"left out the text or annotation in {preview(names)}.")


def _distinct(features: pd.Index, notes: Remarks) -> pd.Index:
    """Keep every repeat of a name, as TP53, TP53.1, TP53.2."""
    if len(features) < 100_000:  # larger tables list probes, which Excel leaves alone
        dates = [name for name in features.tolist() if name[:1].isdigit() and re.match(_DATE, name)]
        if dates:
            notes.note(f"Excel seems to have turned gene symbols into dates: {preview(dates)}.")
    if features.is_unique:
        return features
    names = features.tolist()
    taken, repeats = set(names), Counter[str]()
    for position in np.flatnonzero(features.duplicated()):
        name = names[position]
        while names[position] in taken:
            repeats[name] += 1
            names[position] = f"{name}.{repeats[name]}"
        taken.add(names[position])
    notes.note(f"kept each repeat of {preview(repeats)}, with .1, .2, ... added to its name.")
    return pd.Index(names)
