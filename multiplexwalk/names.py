"""Names of nodes and layers: their order, their union, finding them, and weights by name."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, TypeAlias, cast

import numpy as np
import pandas as pd

from multiplexwalk.checks import WEIGHT_RULE, is_weight, preview, quoted
from multiplexwalk.errors import InputError

# One name, or several.
Names: TypeAlias = Hashable | Iterable[Hashable]


def name_order(names: pd.Index) -> np.ndarray:
    """The positions that sort `names`. Ties everywhere go to the name that sorts first."""
    if names.is_monotonic_increasing:
        return np.arange(len(names))
    try:
        return names.argsort()
    except TypeError:  # numbers and text have no common order
        return names.map(repr).argsort()


def name_rank(names: pd.Index) -> np.ndarray:
    """Each name's place in sorted order."""
    return name_order(names).argsort()


def is_among(names: pd.Index, known: pd.Index) -> np.ndarray:
    """`names.isin(known)` for distinct `known` names. That method converts text one by one."""
    return known.get_indexer(names) >= 0


def own_names(names: Collection[Hashable]) -> pd.Index:
    """A copy that no later change to the user's array or index can reach."""
    return pd.Index(names).copy(deep=True)


def union(indexes: Iterable[pd.Index]) -> pd.Index:
    """All the names, in order of first appearance."""
    names, *others = indexes
    for other in others:
        if not other.equals(names) and len(new := other[names.get_indexer(other) < 0]):
            names = names.append(new) if len(names) else new
    return names


def as_list(names: object) -> list[Any]:
    """One name or several, as a list."""
    return list(cast(Iterable[Any], names)) if pd.api.types.is_list_like(names) else [names]


def locate(wanted: Iterable[Hashable], known: pd.Index, what: str = "node") -> np.ndarray:
    """The positions of `wanted` among `known`, or an error that suggests what was meant."""
    names = pd.Index(list(wanted), tupleize_cols=False)
    positions = known.get_indexer(names)
    if (positions < 0).any():
        unknown = names[positions < 0]
        spelled = {str(name).casefold(): name for name in known[:50_000]}
        close = [spelled[c] for c in get_close_matches(str(unknown[0]).casefold(), spelled)]
        hint = f"Did you mean {preview(close)}?" if close else f"There are {preview(known)}."
        raise InputError(f"no {what} is called {preview(unknown)}. {hint}")
    return positions


def require_known(
    option: str, given: Iterable[Hashable], known: Collection[Hashable], what: str
) -> None:
    """Require that an option names only `known` things. `what` is their plural: 'layers'."""
    if unknown := [name for name in given if name not in known]:
        raise InputError(
            f"{option} names {preview(unknown)}, but the {what} are {preview(known, 20) or 'none'}."
        )


def shares_by_name(
    option: str, given: object, names: Collection[str], what: str, *, default: float | None = None
) -> np.ndarray:
    """Weights by name as shares in the order of `names`. Without a `default`, all must be named."""
    if given is None:
        return np.full(len(names), 1 / len(names))
    if not isinstance(given, Mapping | pd.Series):
        raise InputError(
            f"{option} must map the {what} {preview(names, 20)} to weights; found {quoted(given)}."
        )
    require_known(option, given.keys(), names, what)
    weights = {name: given.get(name, default) for name in names}
    if missing := [name for name, weight in weights.items() if weight is None]:
        raise InputError(f"{option} lacks a weight for {preview(missing)}. Give one, if only 0.")
    for name, weight in weights.items():
        if not is_weight(weight):
            raise InputError(f"{option} gives {name!r} the weight {quoted(weight)}. {WEIGHT_RULE}")
    if not any(weights.values()):
        raise InputError(f"{option} gives all the {what} the weight 0. Make at least one positive.")
    shares = np.array(list(weights.values()), dtype=float)
    return shares / shares.sum()
