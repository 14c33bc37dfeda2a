"""From a path to bytes or text, whatever it was compressed or encoded with."""

import bz2
import csv
import gzip
import io
import lzma
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from multiplexwalk.checks import preview
from multiplexwalk.errors import InputError, about
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.staging import PathLike

MAX_LINE = 2**27
# A compressed file may grow to this many times its size, and by this many bytes more.
MAX_EXPANSION, _FREE_BYTES = 200, 2**26
ZIP = b"PK\x03\x04"

_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ENCODINGS, _SAMPLE_BYTES = ["utf_8", "utf_16", "cp1252"], 2**20
_MAX_LINES_IN_A_CELL = 50
# The apostrophe that keeps a spreadsheet from running a cell such as =1+1 is no part of the cell.
_FORMULA_GUARD = re.compile(r"""'(?<![^\t\n",]')(?=[=+@-])""")
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error)
_GRAPH_ADVICE = "Open a network with read_graph, under a name such as .graphml or .cx2."
_FOREIGN = {
    rb"\s*<(!doctype )?html": "a web page, as a failed download leaves. Download the file again.",
    rb"\s*<(\?xml|graphml|graph\b|gexf)": f"XML (such as GraphML), not a table. {_GRAPH_ADVICE}",
    rb'\s*(\[\s*\{|\{\s*")': f"JSON (such as CX2), not a table. {_GRAPH_ADVICE}",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the data with `git lfs pull`.",
    rb"%%MatrixMarket": "a Matrix Market file, which has no names. Save it with them as h5ad.",
    rb"##fileformat=VCF": "a VCF file. Annotate its variants with their genes, as a MAF.",
    rb"RD[XA][23]\n|X\n\0\0\0": "an R data file. Save the table from R with write.table.",
    rb"%PDF-": "a PDF. Find the same table as a spreadsheet or as text.",
    rb".{257}ustar(\0|  \0)": "a tar archive. Unpack it, and give the file or folder in it.",
}


@contextmanager
def open_bytes(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, decompressed. Any failure in the block becomes an InputError that names it."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file; found a {type(path).__name__}.")
    with about(str(path)), working("Reading"), ExitStack() as stack:
        try:
            file: IO[bytes] = stack.enter_context(Path(path).expanduser().open("rb"))
            if not file.seekable():
                file = io.BytesIO(file.read())
            inner = stack.enter_context(_decompressed(file))
            yield file if inner is file else io.BufferedReader(_Bounded(inner, file))
        except FileNotFoundError as error:
            advice = "Download it first." if "://" in str(path) else "Check the path."
            raise InputError(f"there is no such file. {advice}") from error
        except IsADirectoryError as error:
            raise InputError("this is a folder. Give a file in it.") from error
        except UnicodeError as error:
            raise InputError("the text mixes encodings. Save it again as UTF-8.") from error
        except _DAMAGE as error:
            raise InputError(
                f"cannot be read ({error}). Check that the file is whole and open to you."
            ) from error


def peek(file: IO[bytes], size: int = 8) -> bytes:
    start = file.read(size)
    file.seek(0)
    return start


def require_expansion(expanded: int, compressed: int) -> None:
    if expanded > _FREE_BYTES + MAX_EXPANSION * compressed:
        raise InputError(
            f"it expands to over {MAX_EXPANSION} times its size, as real data hardly ever do. "
            "If you trust it, unpack it, or save it as plain text."
        )


class _Bounded(io.RawIOBase):
    """A decompressed stream that stops as soon as it has grown too much."""

    def __init__(self, inner: IO[bytes], compressed: IO[bytes]) -> None:
        self._inner, self._compressed = inner, compressed

    def readinto(self, buffer: Any) -> int:  # noqa: ANN401
        data = self._inner.read(min(len(buffer), _SAMPLE_BYTES))
        require_expansion(self._inner.tell(), self._compressed.tell())
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._inner.seek(offset, whence)

    def readable(self) -> bool:
        return True

    seekable = readable


def _decompressed(file: IO[bytes]) -> IO[bytes]:
    start = peek(file)
    for magic, decompress in _DECOMPRESSORS.items():
        if re.match(magic, start):
            return decompress(file)
    if not start.startswith(ZIP):
        return file
    try:
        archive = zipfile.ZipFile(file)
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if {"[Content_Types].xml", "mimetype"}.intersection(names):  # a workbook
            file.seek(0)
            return file
        if len(names) == 1:
            return archive.open(names[0])
    except (RuntimeError, ValueError) as error:  # a password, or an unknown compression
        raise zipfile.BadZipFile(error) from error
    raise InputError(f"this zip archive holds {preview(names)}. Unpack it, and give one file.")


def as_text(file: IO[bytes]) -> IO[str]:
    """The file's text, with plain line ends."""
    start = peek(file, _SAMPLE_BYTES + 3).removeprefix(b"\xef\xbb\xbf")[:_SAMPLE_BYTES]
    for pattern, description in _FOREIGN.items():
        if re.match(pattern, start, re.IGNORECASE | re.DOTALL):
            raise InputError(f"this is {description}")
    whole_lines = start[: start.rfind(b"\n") & -4] if len(start) == _SAMPLE_BYTES else start
    # A table is not prose, so its looks must not count: the first encoding that fits it wins.
    match = charset_normalizer.from_bytes(
        whole_lines, steps=1, chunk_size=1, threshold=100, cp_isolation=_ENCODINGS
    ).best()
    if match is None:
        raise InputError("this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return io.TextIOWrapper(file, match.encoding)


def read_lines(stream: IO[str], size: int = 0) -> str:
    """`size` characters and the rest of their row, with accents composed."""
    text = stream.read(size) + _line(stream)
    is_open = '"' in text and text.count('"') % 2
    for _ in range(_MAX_LINES_IN_A_CELL):
        if is_open:
            line = _line(stream)
            text, is_open = text + line, line.count('"') % 2 == 0
    if "\0" in text:
        raise InputError("this is not plain text: it holds NUL bytes. Export it as TSV or CSV.")
    text = _FORMULA_GUARD.sub("", text) if "'" in text else text
    return text if text.isascii() else unicodedata.normalize("NFC", text.lstrip("\ufeff"))


def _line(stream: IO[str]) -> str:
    line = stream.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise InputError(f"a line has over {MAX_LINE:,} characters. Is it the right file?")
    return line


def whole_text(stream: IO[str], limit: int = MAX_LINE) -> str:
    """All the text of a file that is small by nature, such as a gene list."""
    text = read_lines(stream, limit)
    if len(text) >= limit:
        raise InputError(f"it has over {limit:,} characters. Is it the right file?")
    return text
