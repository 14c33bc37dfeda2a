"""A folder with a file for each sample, as the GDC, HTSeq and salmon deliver them."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from multiplexwalk.checks import counted, preview
from multiplexwalk.errors import InputError
from multiplexwalk.io.matrix import to_matrix
from multiplexwalk.io.opening import open_sheet
from multiplexwalk.io.options import Reading, option
from multiplexwalk.io.raw_matrix import RawMatrix
from multiplexwalk.io.records import read_records
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import Remarks
from multiplexwalk.runtime.threads import run_threads

_SHEET = re.compile(r"sample.?sheet", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"^(\.|~\$|readme|annotations\.txt|(gdc_)?manifest)|sample.?sheet"
    r"|\.(json|log|parcel|summary|md5|html|out|md)$",
    re.IGNORECASE,
)
# A quantifier's folder holds much else, and the first of these that is there is its result.
_RESULTS = ("quant.sf", "abundance.tsv", "genes.results", "ReadsPerGene.out.tab")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def sample_files(folder: Path) -> list[Path]:
    """The files of data, at any depth. Folders of results are passed over."""
    files: list[Path] = []
    for root, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if n[0] != "." and not Path(root, n, "run.json").exists()]
        files += [Path(root, name) for name in names if not _BOOKKEEPING.search(name)]
    results = ([f for f in files if f.name.removesuffix(".gz").endswith(n)] for n in _RESULTS)
    return sorted(next(filter(None, results), files))


def read_folder(folder: Path, how: Reading, notes: Remarks) -> RawMatrix:
    def read(path: Path) -> RawMatrix:
        with open_sheet(path, how, notes) as sheet:
            # What is left out of each of hundreds of files is not worth a note each.
            matrix = to_matrix(sheet, path, Remarks(), in_folder=True)
            if len(matrix.columns) != 1 and not matrix.is_presence:
                raise InputError(
                    f"expected one sample; found the columns {preview(matrix.columns)}. Pick one "
                    f"with {option('columns')}, or move the file out of the folder."
                )
            return matrix

    def read_all(paths: list[Path]) -> Iterator[RawMatrix]:
        return with_progress(run_threads(read, paths), "Files", len(paths))

    files = sample_files(folder)
    if not files:
        raise InputError(f"{folder}: the folder holds no file of data. Check the path.")
    first = read(files[0])
    if first.is_presence:  # a MAF names its own samples
        return _mutations(list(read_all(files)))
    names = _sample_names(folder, files, how, notes)
    require_memory(8 * len(names) * len(first.rows), "this folder", "Keep fewer samples in it.")
    columns = {}
    for (path, name), matrix in zip(names.items(), read_all(list(names)), strict=True):
        rows = first.rows if matrix.rows.equals(first.rows) else matrix.rows
        if rows is not first.rows:
            _require_alike(path, rows, files[0], first.rows)
        columns[name] = pd.Series(matrix.values[:, 0], rows)
    table = pd.DataFrame(columns)
    fixed = ("columns", f"each of {counted(len(names), 'file')} is one")
    return RawMatrix(table.to_numpy(), table.index, table.columns, fixed=fixed, is_picked=True)


def _require_alike(path: Path, features: pd.Index, first: Path, others: pd.Index) -> None:
    is_alike = 2 * features.isin(others).sum() > max(len(features), len(others))
    if not (is_alike and features.is_unique and others.is_unique):
        raise InputError(
            f"{path} and {first} do not list the same features: {preview(features, 3)}, and "
            f"{preview(others, 3)}. Keep the files of one assay in a folder of their own."
        )


def _mutations(parts: list[RawMatrix]) -> RawMatrix:
    tables = [pd.DataFrame(part.values, part.rows, part.columns).stack() for part in parts]
    samples = pd.Index(np.concatenate([part.columns for part in parts])).unique()
    listed = pd.concat(tables).groupby(level=[0, 1]).max().unstack(fill_value=0)
    table = listed.reindex(columns=samples, fill_value=0)
    return RawMatrix(
        table.to_numpy(float), table.index, samples, fixed=parts[0].fixed, is_picked=True
    )


def _sample_names(folder: Path, files: list[Path], how: Reading, notes: Remarks) -> dict[Path, str]:
    """From the sample sheet, or else the part of their paths in which the files differ."""
    sheets = [how.sample_sheet] if how.sample_sheet else sample_sheets(folder)
    if not sheets:
        names = _distinct_parts([path.relative_to(folder) for path in files])
        if all(map(_UUID.fullmatch, names)):
            notes.warn(
                "the samples are named by the GDC's file ids, which match no other table. Put the "
                f"cart's sample sheet in the folder, or give it as {option('sample_sheet')}."
            )
        return dict(zip(files, names, strict=True))
    listed: dict[str, str] = {}
    for sheet in sheets:
        records = read_records(sheet, Reading(), notes)
        file, sample = (
            records.cells[records.column(n, "a sample sheet")] for n in ("File Name", "Sample ID")
        )
        listed |= {name.removesuffix(".gz"): id_ for name, id_ in zip(file, sample, strict=True)}
    found = pd.Series({path: listed.get(path.name.removesuffix(".gz")) for path in files})
    if found.isna().all():
        raise InputError(
            f"{sheets[0]} lists none of the files in {folder}. Use the sheet of this cart."
        )
    reasons = {
        "that the sample sheet lacks": found.isna(),
        "that repeat a sample": found.duplicated() & found.notna(),
    }
    for reason, is_out in reasons.items():
        if is_out.any():
            notes.warn(
                f"left out {counted(is_out.sum(), 'file')} {reason}: "
                f"{preview(path.name for path in found.index[is_out])}."
            )
    return found.dropna().drop_duplicates().to_dict()


def sample_sheets(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if _SHEET.search(path.name) and path.is_file())


def _distinct_parts(paths: list[Path]) -> list[str]:
    # The ending that all share, such as .htseq.counts.gz or _quant/quant.sf, names nobody.
    plain = [path.as_posix().removesuffix(".gz") for path in paths]
    from_the_end = zip(*map(reversed, plain), strict=False)
    alike = takewhile(lambda letters: len(set(letters)) == 1, from_the_end)
    shared = "".join(letters[0] for letters in alike)[::-1]
    ending = re.search(r"(?:[_.-](?:quant|counts?|htseq|salmon)|/|\.\D|ReadsPerGene).*", shared)
    stems = [name.removesuffix(ending[0] if ending else "") for name in plain]
    names = [stem.rpartition("/")[2] for stem in stems]
    return names if len(set(names)) == len(names) and all(names) else stems
