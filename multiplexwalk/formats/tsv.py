"""Tab-separated tables that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd

from multiplexwalk.formats.cells import (
    Escape,
    Field,
    Numbers,
    Row,
    output,
    split_name,
    typed,
    write_rows,
)
from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.staging import PathLike

# A signed number or a run of signs, such as the grade "++", computes nothing.
_FORMULA = re.compile(r"(?![+-]+\Z|[+-][\d.]+([eE][+-]?\d+)?\Z)\s*[=+@-]")
_NUMBER_TYPES = {np.dtype("f4"): "f8", np.dtype("f8"): "f8", np.dtype("i8"): "i8"}


@working("Writing")
def write_table(frame: pd.DataFrame | pd.Series, path: PathLike, index: bool = True) -> None:
    """Write a table as tab-separated UTF-8 text, whole or not at all.

    Numbers keep every digit and a missing value is an empty cell. Text that a spreadsheet would
    run as a formula, such as `=1+1`, gets an apostrophe in front.

    Parameters
    ----------
    frame
        The table, or one column.
    path
        The file to write. A `.csv` file has commas, and a further `.gz` compresses it.
    index
        Whether the row names are written, as the first column.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> edges = mw.Layer.from_edges([("MDM2", "TP53", 0.9)]).edge_table()
    >>> mw.write_table(edges, "edges.csv", index=False)
    >>> Path("edges.csv").read_text().splitlines()
    ['source,target,weight', 'MDM2,TP53,0.9']
    """
    table = frame.to_frame() if isinstance(frame, pd.Series) else frame
    levels = [table.index.get_level_values(i) for i in range(table.index.nlevels if index else 0)]
    separator = "," if re.search(r"(?i)\.csv(\.\w+)?$", str(path)) else "\t"
    cell = partial(_cell, separator=separator)
    names = [*(level.name for level in levels), *table.columns]
    header = ["" if name is None else cell(str(name)) for name in names]
    fields = [*(Field(typed(level), cell) for level in levels), *_fields(table, cell, separator)]
    parts: Row = [part for field in fields for part in (field, separator)]
    parts[-1:] = ["\n"]
    with output(path) as stream:
        stream.write((separator.join(header) + "\n").encode())
        write_rows(stream, parts, len(table) if fields else 0)


def _fields(table: pd.DataFrame, cell: Escape, separator: str) -> Iterator[Field | Numbers]:
    stop = 0
    for number_type, alike in groupby(map(_NUMBER_TYPES.get, table.dtypes)):
        start, stop = stop, stop + len(list(alike))
        run = table.iloc[:, start:stop]
        if number_type:
            yield Numbers(run.to_numpy(number_type), separator)
        else:
            yield from (Field(typed(column), cell) for _, column in run.items())


def write(tables: GraphTables, path: PathLike) -> None:
    """Write the node table if the file's name ends in nodes.tsv, and else the edge table."""
    if split_name(path)[0].lower().endswith("nodes"):
        write_table(tables.nodes.rename_axis("id"), path)
        return
    source, target = (pd.Categorical.from_codes(end, tables.nodes.index) for end in tables.ends())
    edges = tables.edges.assign(source=source, target=target)
    if tables.directed and "directed" not in edges:
        edges["directed"] = True
    write_table(edges, path, index=False)


def _cell(text: str, separator: str) -> str:
    if _FORMULA.match(text):
        text = "'" + text
    line = io.StringIO()
    # A second cell keeps the writer from quoting an empty one.
    csv.writer(line, delimiter=separator).writerow([text, ""])
    return line.getvalue().removesuffix(f"{separator}\r\n")
