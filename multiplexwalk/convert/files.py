"""Writing a graph's tables in the format that a file's name asks for."""

from collections.abc import Callable
from pathlib import Path

from multiplexwalk.checks import quoted
from multiplexwalk.convert import stored
from multiplexwalk.errors import InputError
from multiplexwalk.formats import cx2, cyjs, graphml, sif, tsv
from multiplexwalk.formats.cells import split_name
from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.formats.looks import Style
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.staging import PathLike
from multiplexwalk.view.layout import positions
from multiplexwalk.view.style import choose_style
from multiplexwalk.view.viewer import View

_WRITERS: dict[str, Callable[[GraphTables, PathLike], None]] = {
    ".graphml": graphml.write,
    ".cyjs": lambda tables, path: cyjs.write(tables, path, positions(tables)),
    ".sif": sif.write,
    ".tsv": tsv.write,
}
_STYLED_WRITERS: dict[str, Callable[[GraphTables, PathLike, Style], None]] = {
    ".cx2": lambda tables, path, style: cx2.write(tables, path, positions(tables), style),
    ".html": lambda tables, path, style: View(tables, style).write(path),
}


def output_format(path: PathLike) -> str:
    suffix = split_name(path)[1]
    known = sorted([*_WRITERS, *_STYLED_WRITERS, stored.SUFFIX])
    if suffix not in known:
        raise InputError(
            f"cannot tell a format from the name {quoted(Path(path).name)}. "
            f"End it with one of {', '.join(known)}."
        )
    return suffix


@working("Writing")
def write(tables: GraphTables, path: PathLike, color: str | None, size: str | None) -> None:
    suffix = output_format(path)
    if suffix in _STYLED_WRITERS:
        _STYLED_WRITERS[suffix](tables, path, choose_style(tables, color, size))
    elif color is None and size is None:
        _WRITERS[suffix](tables, path)
    else:
        raise InputError(f"{suffix} holds no style. For color and size, write .cx2 or .html.")
