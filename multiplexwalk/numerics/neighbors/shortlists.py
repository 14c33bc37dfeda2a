"""The inner loops of the neighbour search, compiled. Importing this loads numba."""

# The intrinsics are called without numba's own first argument.
# mypy: disable-error-code="call-arg, arg-type"

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.numerics.dense import ROW_BYTES
from multiplexwalk.numerics.vector_rows import add_product, load, store, zeros
from multiplexwalk.runtime.threads import spans

# So many points in single precision fill the vector registers.
PANEL = ROW_BYTES // 4
# A tile of products stays in the cache between being made and being read.
_TILE = 2048
_BISECTIONS = 8

Shortlists = tuple[np.ndarray, np.ndarray]


def as_queries(targets: np.ndarray) -> np.ndarray:
    """With a last column of 1, a product with a target is largest for the nearest."""
    queries = targets.copy()
    queries[:, -1] = 1
    return queries


def largest_products(queries: np.ndarray, targets: np.ndarray, count: int) -> Shortlists:
    """For each query, the `count` targets with the largest inner product, and those, descending."""
    indices, scores = _empty_lists(len(queries), count)
    buffer = np.empty(len(queries) * min(_TILE, len(targets)), np.float32)
    for tile in spans(len(targets), _TILE):
        products = buffer[: len(queries) * (tile.stop - tile.start)].reshape(len(queries), -1)
        _merge_rows(np.matmul(queries, targets[tile].T, out=products), tile.start, indices, scores)
    return indices, scores


def largest_in_cells(
    queries: np.ndarray, probes: np.ndarray, panels: np.ndarray, starts: np.ndarray, count: int
) -> np.ndarray:
    """The same among the points of the cells that each query `probes`, as places in the panels.

    A panel holds `PANEL` points, a row for each axis. Cell c has those from `starts[c]` on.
    """
    indices, scores = _empty_lists(len(queries), count)
    most = int(np.diff(starts)[probes].sum(axis=1).max())
    _scan_cells(queries, probes, panels.reshape(-1, PANEL), starts, most, indices, scores)
    return indices


def _empty_lists(n_queries: int, count: int) -> Shortlists:
    return np.full((n_queries, count), -1, np.int32), np.full((n_queries, count), -np.inf, "f4")


@compiled
def _scan_cells(
    queries: np.ndarray,
    probes: np.ndarray,
    panels: np.ndarray,
    starts: np.ndarray,
    most_panels: int,
    indices: np.ndarray,
    scores: np.ndarray,
) -> None:
    width = queries.shape[1]
    products, visited = np.empty((most_panels, PANEL), np.float32), np.empty(most_panels, np.int32)
    for row in range(len(queries)):
        n_visited = 0
        for cell in probes[row]:
            for panel in range(starts[cell], starts[cell + 1]):
                sums: Any = zeros(panels, panels)
                for axis in range(width):
                    coordinates: Any = load(sums, panels, panel * width + axis)
                    sums = add_product(sums, queries[row, axis], coordinates)
                store(products, n_visited, sums)
                visited[n_visited] = panel
                n_visited += 1
        found = indices[row]
        _merge(products[:n_visited].ravel(), 0, found, scores[row])
        for j in range(min(len(found), n_visited * PANEL)):
            found[j] = visited[found[j] // PANEL] * PANEL + found[j] % PANEL


@compiled
def _merge_rows(products: np.ndarray, offset: int, indices: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(products)):
        _merge(products[row], offset, indices[row], scores[row])


@compiled
def _merge(products: np.ndarray, offset: int, indices: np.ndarray, scores: np.ndarray) -> None:
    """Insert into one descending list the products that belong there."""
    last = len(scores) - 1
    bar = scores[last] if scores[last] > -np.inf else _floor(products, len(scores))
    # Few pass the bar. The test vectorises, and its answers are then read eight at a time.
    words = np.zeros(len(products) // 8 + 1, np.uint64)
    passes = words.view(np.uint8)
    for j in range(len(products)):
        passes[j] = products[j] >= bar
    for w in range(len(words)):
        word = words[w]
        while word:
            j = 8 * w + (np.intp(trailing_zeros(word)) >> 3)  # type: ignore[assignment]
            word &= word - np.uint64(1)
            product, place = products[j], last
            if product > scores[last]:
                # Unsigned positions spare the check for negative ones.
                while place and scores[np.uintp(place - 1)] < product:
                    here, ahead = np.uintp(place), np.uintp(place - 1)
                    scores[here], indices[here] = scores[ahead], indices[ahead]
                    place -= 1
                scores[place], indices[place] = product, offset + j


@compiled
def _floor(products: np.ndarray, count: int) -> np.float32:
    """A value that at least `count` of the products reach, and seldom many more."""
    n_groups = PANEL * (1 + 3 * count // PANEL)
    if len(products) < n_groups:
        return np.float32(-np.inf)
    maxima = products[:n_groups].copy()
    for start in range(n_groups, len(products), n_groups):
        run = products[start : start + n_groups]
        for j in range(len(run)):
            maxima[j] = np.fmax(run[j], maxima[j])  # `max` compiles to a slow, masked store
    low = high = maxima[0]
    for j in range(n_groups):
        low, high = min(low, maxima[j]), max(high, maxima[j])
    for _ in range(_BISECTIONS):
        middle, n_reaching = (low + high) * np.float32(0.5), np.int32(0)
        for j in range(n_groups):
            n_reaching = np.int32(n_reaching + (maxima[j] >= middle))
        low, high = (middle, high) if n_reaching >= count else (low, middle)
    return low


@compiled
def pair_products(points: np.ndarray, rows: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """The inner product of each of `rows` with each of its `partners`."""
    products = np.empty(partners.shape)
    for i in range(len(rows)):
        own = points[rows[i]]
        for j in range(partners.shape[1]):
            other, total = points[partners[i, j]], 0.0
            for axis in range(len(own)):
                total += own[axis] * other[axis]
            products[i, j] = total
    return products


@compiled
def sort_lists(indices: np.ndarray, distances: np.ndarray) -> None:
    """Order each row by distance and then by index, in place. Most are in order already."""
    for row in range(len(indices)):
        for j in range(1, indices.shape[1]):
            entry, place = (distances[row, j], indices[row, j]), j
            while place and (distances[row, place - 1], indices[row, place - 1]) > entry:
                distances[row, place] = distances[row, place - 1]
                indices[row, place] = indices[row, place - 1]
                place -= 1
            distances[row, place], indices[row, place] = entry
