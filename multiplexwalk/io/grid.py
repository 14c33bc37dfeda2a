"""The quickest way through a plain grid of numbers, at any width.

numpy finds the separators and pyarrow converts the cells where they lie, as one long column. That
spares the copies and the set-up for each column that a CSV reader needs.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from multiplexwalk.io.cells import NULL_SPELLINGS

_NEWLINE, _QUOTE, _ZERO = b'\n"0'


def read_grid(
    data: bytes, delimiter: str, width: int, text: list[int], numeric: slice
) -> tuple[list[pa.Array], np.ndarray]:
    """The `text` columns and the `numeric` block of whole lines; ValueError if any is not plain."""
    characters = np.frombuffer(data, np.uint8)
    is_line_end = characters == _NEWLINE
    ends = np.flatnonzero(is_line_end | (characters == ord(delimiter)))
    n_rows = np.count_nonzero(is_line_end)
    if len(ends) != n_rows * width or not is_line_end[ends[width - 1 :: width]].all():
        raise ValueError("rows differ in length")
    # Cells and the gaps between them alternate, so that pyarrow can view the bytes in place.
    offsets = np.zeros(2 * len(ends) + 1, np.int32)
    offsets[1::2] = ends
    offsets[2::2] = offsets[1::2] + 1
    if _QUOTE in data:
        _step_inside_quotes(characters, offsets)
    pieces = _strings(data, offsets)
    is_number = np.zeros((n_rows, width, 2), bool)
    ends_in_digit = characters.take(offsets[1::2] - 1) - _ZERO < 10
    is_number[:, numeric, 0] = ends_in_digit.reshape(n_rows, width)[:, numeric]
    floats = _strings(data, offsets, is_number).cast(pa.float64())
    values = np.frombuffer(floats.buffers()[1], count=len(floats)).reshape(n_rows, width, 2)
    numbers = values[:, numeric, 0].copy()
    if not is_number[:, numeric, 0].all():
        rows, columns = np.nonzero(~is_number[:, numeric, 0])
        others = pieces.take(2 * (rows * width + columns + numeric.start))
        if not NULL_SPELLINGS.issuperset(pc.unique(others).to_pylist()):
            raise ValueError("a cell is neither a number nor missing")
        numbers[rows, columns] = np.nan
    return [pieces.take(2 * np.arange(j, len(ends), width)) for j in text], numbers


def _strings(data: bytes, offsets: np.ndarray, valid: np.ndarray | None = None) -> pa.Array:
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def _step_inside_quotes(characters: np.ndarray, offsets: np.ndarray) -> None:
    starts, ends = offsets[:-1:2], offsets[1::2]
    opened = np.flatnonzero(characters.take(starts) == _QUOTE)
    closed = (characters[ends[opened] - 1] == _QUOTE) & (ends[opened] - starts[opened] > 1)
    if not closed.all() or np.count_nonzero(characters == _QUOTE) != 2 * len(opened):
        raise ValueError("a quoted cell holds a separator or a quote")
    starts[opened] += 1
    ends[opened] -= 1
