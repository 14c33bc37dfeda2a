"""The further columns of an edge list: which are kept, and as what."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from multiplexwalk.convert.foreign import user_edge_columns
from multiplexwalk.errors import InputError
from multiplexwalk.formats.graph_tables import distinct
from multiplexwalk.io.cells import BLANKS, MISSING, simplified
from multiplexwalk.io.edge_columns import ID_DIGITS, Roles
from multiplexwalk.io.network_layouts import Layout
from multiplexwalk.io.records import Records
from multiplexwalk.io.sheet import Sheet

_TAKEN = [*Roles._fields, "directed"]


def attribute_columns(
    sheet: Sheet,
    layout: Layout,
    asked: bool | Sequence[str] | None,
    roles: Roles,
    used: Collection[int | None],
) -> dict[str, int]:
    """The position of each attribute's column, by its name."""
    header = sheet.header
    if asked is False:
        return {}
    if asked is None and layout.attributes is not None:
        columns = [j for j, name in enumerate(header) if simplified(name) in layout.attributes]
    elif asked is None or asked is True:
        # A `source` that holds no nodes names a database. An unused weight or layer is unwanted.
        own = {*user_edge_columns(pd.DataFrame(columns=header)), "interaction", "source"}
        columns = [j for j, name in enumerate(header) if name and name in own and j not in used]
    else:
        wanted = [asked] if isinstance(asked, str) else asked
        columns = [sheet.position(name, "attributes") for name in wanted]
    columns = [j for j in columns if j not in roles]
    names = [header[j] or f"column {j + 1}" for j in columns]
    names = [f"{name}_attribute" if simplified(name) in _TAKEN else name for name in names]
    return dict(zip(distinct(names), columns, strict=True))


def typed_attribute(sheet: Sheet, layout: Layout, cells: pd.Series) -> pd.Series:
    """Numbers, or true and false, if all the cells are; otherwise text. Ids stay text."""
    codes, distinct_cells = pd.factorize(cells)
    texts = pd.Series(distinct_cells)
    # The databases write - for no value, where a user's file may mean a sign.
    is_blank = texts.str.lower().isin(MISSING if layout.attributes else BLANKS)
    values = texts.mask(is_blank)
    if texts[~is_blank].str.fullmatch("true|false", case=False).all() and not is_blank.all():
        values = (texts.str.lower() == "true").astype("boolean").mask(is_blank)
    elif not texts.str.fullmatch(rf"0\d+|\d{{{ID_DIGITS},}}").any():
        with suppress(InputError):
            numbers = Records(texts.to_frame("cell"), sheet.delimiter, sheet.how).numbers("cell")
            if (np.isnan(numbers) == is_blank).all():
                is_whole = texts[~is_blank].str.fullmatch(r"[-+]?\d{1,15}").all()
                values = pd.Series(numbers).astype("Int64" if is_whole else float)
    if values.dtype.kind in "bi" and not is_blank.any():
        values = values.astype(values.dtype.numpy_dtype)
    return values.iloc[codes].set_axis(cells.index)
