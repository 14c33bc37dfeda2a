"""Cutting a stream of text into pieces of whole rows."""

import re
import unicodedata
from collections.abc import Iterator
from typing import IO

from multiplexwalk.errors import InputError

MAX_LINE = 2**27
_CHUNK = 2**20
_MAX_LINES_IN_A_CELL = 50
# The apostrophe that keeps a spreadsheet from running a cell such as =1+1 is no part of the cell.
_FORMULA_GUARD = re.compile(r"""'(?<![^\t\n"]')(?=[=+@-])""")


def next_line(stream: IO[str]) -> str:
    line = stream.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise InputError(f"a line has over {MAX_LINE:,} characters. Is it the right file?")
    return line


def completed(text: str, stream: IO[str]) -> str:
    """`text`, read on to the end of any quoted cell that it stops in, with accents composed."""
    is_open = '"' in text and text.count('"') % 2
    for _ in range(_MAX_LINES_IN_A_CELL):
        if not is_open:
            break
        line = next_line(stream)
        text, is_open = text + line, line.count('"') % 2 == 0
    if "\0" in text:
        raise InputError(
            "this is not plain text: it holds NUL bytes. Export it as UTF-8 TSV or CSV."
        )
    if "'" in text:
        text = _FORMULA_GUARD.sub("", text)
    return unicodedata.normalize("NFC", text)


def chunks(stream: IO[str]) -> Iterator[str]:
    while text := stream.read(_CHUNK):
        yield completed(text + next_line(stream), stream)
