"""`.mwz`: a zip archive of one JSON document and the arrays that it names. Nothing is pickled."""

import json
import zipfile
from typing import IO, Any

import numpy as np
import pandas as pd

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.formats import exact
from multiplexwalk.formats.cells import output
from multiplexwalk.formats.graph_tables import json_stand_in
from multiplexwalk.runtime.memory import require_memory
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.staging import PathLike

_MEDIA_TYPE = b"application/x-multiplexwalk"
_DOCUMENT = "document.json"
_ARRAY = "$array"
# Higher levels take several times as long, to save a few per cent.
_COMPRESSION_LEVEL = 1


@working("Writing")
def write(path: PathLike, content: str, version: int, document: dict[str, Any]) -> None:
    """Store JSON values, among which may be arrays of numbers. `content` says what they are."""
    arrays: list[np.ndarray] = []

    def stand_in(value: object) -> object:
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays.append(value)
            return {_ARRAY: f"arrays/{len(arrays) - 1}.npy"}
        return json_stand_in(value)

    text = json.dumps({"content": content, "version": version, **document}, default=stand_in)
    with output(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), _MEDIA_TYPE)
        archive.writestr(_member(_DOCUMENT), text)
        for number, array in enumerate(arrays):
            name = _member(f"arrays/{number}.npy")
            with archive.open(name, "w", force_zip64=array.nbytes > 2**30) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _member(name: str) -> zipfile.ZipInfo:
    """It has no date, so that the same content gives the same bytes."""
    member = zipfile.ZipInfo(name)
    member.compress_type, member.compress_level = zipfile.ZIP_DEFLATED, _COMPRESSION_LEVEL
    member.external_attr = 0o644 << 16
    return member


def read(stream: IO[bytes], content: str, version: int) -> dict[str, Any]:
    """The document of an archive that holds `content`, in a version up to `version`."""
    if not zipfile.is_zipfile(stream):
        raise InputError("this is cut short, or is not .mwz at all. Copy or write it again.")
    with zipfile.ZipFile(stream) as archive:
        if _DOCUMENT not in archive.namelist() or archive.read("mimetype") != _MEDIA_TYPE:
            raise InputError("this zip archive was not written by multiplexwalk.")
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        # A list in JSON takes many times its length as Python objects.
        needed = 3 * sum(sizes.values()) + 30 * sizes[_DOCUMENT]
        require_memory(needed, "its content", "Open it on a larger machine.")

        def with_arrays(value: dict[str, Any]) -> object:
            if value.keys() != {_ARRAY}:
                return value
            del sizes[value[_ARRAY]]  # each is read once, which the estimate above relies on
            with archive.open(value[_ARRAY]) as member:
                return np.lib.format.read_array(member, allow_pickle=False)

        text = archive.read(_DOCUMENT)
        heading = json.loads(text)
        if heading["content"] != content:
            raise InputError(f"it holds a {quoted(heading['content'])}, and not a {content}.")
        require_version(heading["version"], version)
        return json.loads(text, object_hook=with_arrays)


def require_version(found: object, known: int) -> None:
    if not isinstance(found, int) or found > known:
        raise InputError(
            f"it has format version {found}, and this multiplexwalk reads up to version "
            f"{known}. Upgrade multiplexwalk."
        )


def packed(column: pd.Series | pd.Index) -> dict[str, Any]:
    """A column for a document: numbers as an array, and anything else as codes into its values."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return exact.describe(column[:0]) | {"numbers": column.to_numpy()}
    # Among other objects, 1 and True would count as one value, and a list cannot be hashed.
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        return exact.describe(column)
    codes, values = pd.factorize(column.array, use_na_sentinel=False)
    about = exact.describe(pd.Series(values, name=column.name, dtype=column.dtype))
    return about if len(values) == len(codes) else about | {"codes": small_integers(codes)}


def unpacked(about: dict[str, Any]) -> pd.Series:
    column = exact.revive(about)
    if "numbers" in about:
        return pd.Series(about["numbers"], name=column.name, dtype=column.dtype)
    return column.iloc[about["codes"]].reset_index(drop=True) if "codes" in about else column


def packed_table(table: pd.DataFrame | None) -> list[dict[str, Any]] | None:
    return None if table is None else [packed(column) for _, column in table.items()]


def unpacked_table(
    about: list[dict[str, Any]] | None, index: pd.Index | None = None
) -> pd.DataFrame | None:
    if not about:
        return None
    table = pd.DataFrame({column.name: column for column in map(unpacked, about)})
    return table if index is None else table.set_axis(index)


def small_integers(values: np.ndarray) -> np.ndarray:
    """Whole numbers of at least 0, in the narrowest type that holds them."""
    return values.astype(np.min_scalar_type(values.max(initial=0)))
