"""What is known of each node, as a table indexed by node name, and tables that show attributes."""

from collections.abc import Collection, Mapping
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from multiplexwalk.checks import counted, preview, require_unique
from multiplexwalk.convert.edge_attributes import with_room_for_gaps
from multiplexwalk.errors import InputError
from multiplexwalk.names import is_among
from multiplexwalk.omics.labels import Column


def attribute_table(attributes: pd.DataFrame | None, nodes: pd.Index) -> pd.DataFrame:
    """A copy that the user may change."""
    table = pd.DataFrame(index=nodes) if attributes is None else attributes.copy()
    table.index, table.columns = nodes.view(), table.columns.view()
    return table


def table_over(attributes: pd.DataFrame, nodes: pd.Index) -> pd.DataFrame:
    """A row for each of `nodes`, of gaps for those that are not described."""
    is_whole = attributes.index.equals(nodes) or is_among(nodes, attributes.index).all()
    return (attributes if is_whole else with_room_for_gaps(attributes)).reindex(nodes)


def attach(
    attributes: pd.DataFrame, table: pd.DataFrame | pd.Series | None, columns: Mapping[str, Column]
) -> pd.DataFrame:
    """`attributes` with the columns of `table` and the named Series added, matched by node."""
    nodes, attributes = attributes.index, attributes.copy()
    additions = [] if table is None else [pd.DataFrame(table)]
    for name, values in columns.items():
        is_by_position = np.ndim(cast(ArrayLike, values)) == 1 and not isinstance(values, pd.Series)
        if is_by_position and len(values) != len(nodes):
            raise InputError(
                f"{name} has {len(values):,} values for {counted(len(nodes), 'node')}."
            )
        additions.append(pd.Series(values, nodes if is_by_position else None).to_frame(name))
    for addition in additions:
        require_unique(addition.index, "the attribute table's node names")
        require_unique(addition.columns, "attribute names")
        if not is_among(nodes, addition.index).any():
            raise InputError(
                f"the attribute table's index ({preview(addition.index, 3)}) names none of the "
                f"nodes ({preview(nodes, 3)}). Index it by node name."
            )
        for name, values in table_over(addition, nodes).items():
            attributes[name] = values
    return attributes


def same_attributes(first: pd.DataFrame | None, second: pd.DataFrame | None) -> bool:
    """Whether two tables of the same rows hold the same values, whatever their order or dtypes."""
    if first is None or second is None:
        return first is second
    if set(first.columns) != set(second.columns):
        return False
    first_values, second_values = (
        table.to_numpy(dtype=object, na_value=None)
        for table in (first.astype(object), second.loc[first.index, first.columns].astype(object))
    )
    return bool((first_values == second_values).all())


def beside_attributes(
    figures: pd.DataFrame, attributes: pd.DataFrame | None, taken: Collection[str] = ()
) -> pd.DataFrame:
    """Computed figures, then the attributes, renamed where they clash with those or `taken`."""
    if attributes is None:
        return figures
    clashes = {name: f"{name}_attribute" for name in attributes if name in (*figures, *taken)}
    return pd.concat([figures, attributes.rename(columns=clashes)], axis=1)
