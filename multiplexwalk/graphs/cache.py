"""What is worked out from a graph, kept for as long as the graph lives."""

import weakref
from collections.abc import Callable, Hashable
from typing import Any

from multiplexwalk.graphs.network import Network

# For each living network, by id: the last thing of each name that was made for it, and from what.
_caches: dict[int, dict[str, tuple[Hashable, Any]]] = {}


def cached[Value](network: Network, name: str, key: Hashable, make: Callable[[], Value]) -> Value:
    """Keep a value for as long as its network lives, or until another key replaces it."""
    # Graphs compare by content, which is too slow for a WeakKeyDictionary.
    if id(network) not in _caches:
        weakref.finalize(network, _caches.pop, id(network), None)
    cache = _caches.setdefault(id(network), {})
    entry = cache.get(name)
    if entry is None or entry[0] != key:
        entry = cache[name] = (key, make())
    return entry[1]
