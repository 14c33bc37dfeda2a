"""The iteration of `numerics.spectra.line_spectrum`, for eight lines in step.

The entries of the matrices here are `Lanes`, and no line's result depends on the others. Python
cannot hold such matrices, so the helpers are compiled into their caller.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.subtypes.many_lines import lanes
from multiplexwalk.subtypes.many_lines.lanes import N_LANES, larger, signed

# The type checker would take the compiler's own argument for one of theirs.
as_lanes: Any = lanes.as_lanes
entry_for: Any = lanes.entry_for
root: Any = lanes.root

_BAND = 16
_FEWEST_STEPS, _MOST_STEPS = 3, 12
# A line has settled if its last step turned the wanted vectors by less than this sine.
_SETTLED = 0.01
# Keeps the band invertible when a line falls into pieces.
_SHIFT = 1e-6
_SWEEPS = 4


@compiled
def smoothest_vectors(
    places: np.ndarray,
    reaches: np.ndarray,
    sizes: np.ndarray,
    waves: np.ndarray,
    room: np.ndarray,
    found: np.ndarray,
) -> np.ndarray:
    """Fill `found`, which is lines by points by vectors, and return which lines have settled.

    The first three are points by lines, with a size of 0 for padding. `waves` are the points by
    starting vectors by lines, and `room` takes the kernel.
    """
    n, width, k = len(waves), waves.shape[1], found.shape[2]
    counts, kernel, load = as_lanes(sizes), as_lanes(room), as_lanes(waves)
    band, degrees = _split_laplacian(as_lanes(places), as_lanes(reaches), counts, kernel)
    forward, backward = _factor_band(band)
    padded = _zeros(n + 2 * _BAND, width)
    basis, outer, weighted = padded[_BAND:-_BAND], _zeros(n, width), _zeros(n, width)
    rough = as_lanes(np.empty((2, n, width, N_LANES), np.float32))
    energy, overlap, rotation = _zeros(width, width), _zeros(width, width), _zeros(width, width)
    numbers = np.zeros((2, n, (k + 3) // 4 * 4, N_LANES))
    vectors, turned = as_lanes(numbers), _zeros(k, numbers.shape[2])
    turns, is_settled = np.zeros((1, N_LANES)), np.zeros(N_LANES, np.bool_)
    for i in range(n):
        for j in range(width):
            load[i, j] = load[i, j] * degrees[i]
    for step in range(1, _MOST_STEPS + 1):
        for i in range(n):
            for j in range(width):
                basis[i, j] = load[i, j]
        _multiply(forward, padded, basis, 1)
        _multiply(backward, padded[::-1], basis[::-1], 1)
        for i in range(n):
            for j in range(width):
                rough[0, i, j] = entry_for(rough, basis[i, j] * counts[i])
        _multiply_large(kernel, rough[0], rough[1])
        for i in range(n):
            for j in range(width):
                outer[i, j] = counts[i] * rough[1, i, j]
                weighted[i, j] = degrees[i] * basis[i, j]
                load[i, j] = load[i, j] - outer[i, j]
        _multiply(basis.T, load, energy, 0)
        _multiply(basis.T, weighted, overlap, 0)
        _ritz_pairs(energy, overlap, rotation)
        now, before = vectors[step % 2], vectors[1 - step % 2]
        if step + 1 >= _FEWEST_STEPS:
            _multiply(basis, rotation, now, 0)
        if step >= _FEWEST_STEPS:
            for i in range(n):
                for j in range(k):
                    before[i, j] = before[i, j] * degrees[i]
            _multiply(before.T, now, turned, 0)
            left = entry_for(turned, k)
            for i in range(k):
                for j in range(k):
                    left = left - turned[i, j] * turned[i, j]
            as_lanes(turns)[0] = left
            for line in range(N_LANES):
                if not is_settled[line] and abs(turns[0, line]) < _SETTLED**2:
                    is_settled[line] = True
                    for i in range(n):
                        for j in range(k):
                            found[line, i, j] = numbers[step % 2, i, j, line]
            if is_settled.all():
                break
        _multiply(outer, rotation, load, 0)
        for j in range(width):
            value = larger(energy[j, j], _SHIFT)
            for i in range(width):
                rotation[i, j] = rotation[i, j] * value
        _multiply(weighted, rotation, outer, 0)
        for i in range(n):
            for j in range(width):
                load[i, j] = load[i, j] + outer[i, j]
    return is_settled


@register_jitable
def _zeros(n_rows: int, n_columns: int) -> np.ndarray:
    return as_lanes(np.zeros((n_rows, n_columns, N_LANES)))


@register_jitable
def _multiply(left: np.ndarray, right: np.ndarray, product: np.ndarray, slide: int) -> None:
    """`left @ right`, where row i of `left` meets `right` from its row `slide * i` on.

    With a slide of 1, and `product` inside `right`, that solves a triangular band. Columns come in
    fours, whose sums stay in registers.
    """
    for i in range(product.shape[0]):
        for four in range(product.shape[1] // 4):
            j = 4 * four
            a = b = c = d = entry_for(product, 0)
            for t in range(left.shape[1]):
                weight, row = left[i, t], np.uint64(slide * i + t)
                a, b = a + weight * right[row, j], b + weight * right[row, j + 1]
                c, d = c + weight * right[row, j + 2], d + weight * right[row, j + 3]
            product[i, j], product[i, j + 1], product[i, j + 2], product[i, j + 3] = a, b, c, d


@register_jitable
def _multiply_large(left: np.ndarray, right: np.ndarray, product: np.ndarray) -> None:
    """`left @ right` in single precision, which leaves registers for two rows at a time."""
    for two in range((len(left) + 1) // 2):
        i, k = np.uint64(2 * two), np.uint64(min(2 * two + 1, len(left) - 1))
        for four in range(product.shape[1] // 4):
            j = 4 * four
            a = b = c = d = e = f = g = h = entry_for(product, 0)
            for t in range(len(right)):
                w, x, y, z = right[t, j], right[t, j + 1], right[t, j + 2], right[t, j + 3]
                upper, lower = left[i, t], left[k, t]
                a, b, c, d = a + upper * w, b + upper * x, c + upper * y, d + upper * z
                e, f, g, h = e + lower * w, f + lower * x, g + lower * y, h + lower * z
            product[i, j], product[i, j + 1], product[i, j + 2], product[i, j + 3] = a, b, c, d
            product[k, j], product[k, j + 1], product[k, j + 2], product[k, j + 3] = e, f, g, h


@register_jitable
def _split_laplacian(
    places: np.ndarray, reaches: np.ndarray, counts: np.ndarray, far: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Put the kernel beyond the band into `far`; return the Laplacian's band, and the degrees.

    Row i of the band runs from column `i - _BAND` to the diagonal.
    """
    n = len(places)
    band, degrees = _zeros(n, _BAND + 1), _zeros(1, n)[0]
    for i in range(n):
        for j in range(i):
            distance = places[i] - places[j]
            ratio = distance / (reaches[i] + reaches[j] + distance)
            # exp(-18 ratio²), as a power of one that a short series gives.
            x = ratio * ratio * (-18 / 64)
            value = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x / 720)))))
            for _ in range(6):
                value = value * value
            far[i, j] = value
        far[i, i] = entry_for(far, 0)
        for j in range(i):
            weight = counts[i] * counts[j] * far[i, j]
            degrees[i], degrees[j] = degrees[i] + weight, degrees[j] + weight
            if i - j <= _BAND:
                band[i, j - i + _BAND], far[i, j] = 0 - weight, far[i, i]
            far[j, i] = far[i, j]
    for i in range(n):
        links = degrees[i]
        degrees[i] = links + counts[i] * (counts[i] - 1)
        band[i, _BAND] = links + degrees[i] * _SHIFT + larger(1 - counts[i], 0)
    return band, degrees


@register_jitable
def _factor_band(band: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights of substitution forward and, from the last row on, backward: L D Lᵀ."""
    n = len(band)
    forward, backward = _zeros(n, _BAND + 1), _zeros(n, _BAND + 1)
    for i in range(n):
        first = max(_BAND - i, 0)
        forward[i, _BAND] = entry_for(forward, 1)
        for t in range(first, _BAND + 1):
            j, total = i - _BAND + t, band[i, t]
            for s in range(first, t):
                total = total + band[i, s] * forward[j, np.uint64(s + _BAND - t)]
            band[i, t] = total
            if j < i:
                forward[i, t] = backward[n - 1 - j, t] = 0 - total * backward[n - 1 - j, _BAND]
        backward[n - 1 - i, _BAND] = 1 / band[i, _BAND]
    return forward, backward


@register_jitable
def _ritz_pairs(energy: np.ndarray, overlap: np.ndarray, vectors: np.ndarray) -> None:
    """Solve energy v = λ overlap v. The λ are left on the diagonal of `energy`, smallest first."""
    width = len(energy)
    for p in range(width):
        # A basis that has all but collapsed onto a loose piece of the line must still factor.
        overlap[p, p] = overlap[p, p] * (1 + 1e-13)
        for q in range(width):
            vectors[p, q] = entry_for(vectors, int(p == q))
    for p in range(width):  # Gram and Schmidt
        scale = 1 / root(overlap[p, p])
        for i in range(width):
            vectors[i, p], overlap[p, i] = vectors[i, p] * scale, overlap[p, i] * scale
        for q in range(p + 1, width):
            for i in range(width):
                vectors[i, q] = vectors[i, q] - overlap[p, q] * vectors[i, p]
                overlap[q, i] = overlap[q, i] - overlap[p, q] * overlap[p, i]
    _multiply(energy, vectors, overlap, 0)
    _multiply(vectors.T, overlap, energy, 0)
    for _ in range(_SWEEPS):  # Jacobi, by the rotation that puts the smaller value first
        for p in range(width):
            for q in range(p + 1, width):
                half, off = (energy[q, q] - energy[p, p]) * 0.5 + 1e-100, energy[p, q]
                lean = half * 0.5 / root(half * half + off * off)
                cosine, sine = root(larger(0.5 + lean, 0)), signed(root(larger(0.5 - lean, 0)), off)
                for i in range(width):
                    a, b = vectors[i, p], vectors[i, q]
                    vectors[i, p], vectors[i, q] = cosine * a - sine * b, sine * a + cosine * b
                    a, b = energy[i, p], energy[i, q]
                    energy[i, p], energy[i, q] = cosine * a - sine * b, sine * a + cosine * b
                for i in range(width):
                    a, b = energy[p, i], energy[q, i]
                    energy[p, i], energy[q, i] = cosine * a - sine * b, sine * a + cosine * b
