"""The steps of `numerics.spectra.line_clusters`, compiled. Importing this loads numba."""

import numpy as np

from multiplexwalk.numerics.compiled import compiled
from multiplexwalk.numerics.spectra.line_clusters import MAX_POINTS, N_NEIGHBORS, cluster_lines
from multiplexwalk.subtypes.many_lines.lanes import N_LANES
from multiplexwalk.subtypes.many_lines.spectrum import smoothest_vectors


def cluster_many_lines(values: np.ndarray, n_clusters: int) -> np.ndarray:
    """As `cluster_lines`, which gets the lines that have few points or do not settle."""
    labels = np.full(values.shape, -1)
    width = -(-max(2 * n_clusters, n_clusters + 4) // 4) * 4
    is_done = _cluster(values, np.sort(values, axis=1), n_clusters, width, labels)
    if not is_done.all():
        labels[~is_done] = cluster_lines(values[~is_done], n_clusters)
    return labels


@compiled
def _cluster(
    values: np.ndarray, ordered: np.ndarray, k: int, width: int, labels: np.ndarray
) -> np.ndarray:
    n_lines, longest = len(values), min(values.shape[1], MAX_POINTS)
    points, counts = np.zeros((n_lines, longest)), np.zeros((n_lines, longest))
    reach, n_points = np.zeros((n_lines, longest)), np.zeros(n_lines, np.intp)
    waiting, n_waiting = np.empty(n_lines, np.intp), 0
    for line in range(n_lines):
        n_points[line] = _distinct_points(ordered[line], points[line], counts[line], reach[line])
        if n_points[line] >= 2 * width:
            waiting[n_waiting], n_waiting = line, n_waiting + 1
    is_done = np.zeros(n_lines, np.bool_)
    room = np.empty(longest * longest * N_LANES, np.float32)
    for start in range(0, n_waiting, N_LANES):
        batch = waiting[start : min(start + N_LANES, n_waiting)]
        n = 0
        for line in batch:
            n = max(n, n_points[line])
        places, reaches = np.empty((n, N_LANES), np.float32), np.empty((n, N_LANES), np.float32)
        sizes, waves = np.empty((n, N_LANES)), np.empty((n, width, N_LANES))
        for lane in range(N_LANES):
            line = batch[lane % len(batch)]
            own, last = points[line], n_points[line] - 1
            # Measuring from a point of the line keeps the digits that tell its points apart.
            middle, unit = own[last // 2], 1 / (own[last] - own[0])
            for i in range(n):
                places[i, lane] = (own[min(i, last)] - middle) * unit
                reaches[i, lane], sizes[i, lane] = reach[line, i] * unit + 1e-30, counts[line, i]
                waves[i, 0, lane], waves[i, 1, lane] = 1, np.cos(np.pi * (i + 0.5) / (last + 1))
        for i in range(n):
            for j in range(2, width):  # each further cosine follows from the two before
                for lane in range(N_LANES):
                    doubled = 2 * waves[i, 1, lane] * waves[i, j - 1, lane]
                    waves[i, j, lane] = doubled - waves[i, j - 2, lane]
        curves, kernel = np.empty((N_LANES, n, k)), room[: n * n * N_LANES].reshape(n, n, N_LANES)
        is_settled = smoothest_vectors(places, reaches, sizes, waves, kernel, curves)
        for lane, line in enumerate(batch):
            if is_settled[lane]:
                curve, is_done[line] = curves[lane, : n_points[line]], True
                _to_unit_rows(curve)
                clusters = _best_runs(curve, counts[line])
                _lloyd(curve, counts[line], clusters)
                _label(values[line], points[line], clusters, labels[line])
    return is_done


@compiled
def _distinct_points(
    ordered: np.ndarray, points: np.ndarray, counts: np.ndarray, reach: np.ndarray
) -> int:
    """Fill in a sorted line's distinct values, their counts and their reach; return how many."""
    n_seen = len(ordered)
    while n_seen and np.isnan(ordered[n_seen - 1]):
        n_seen -= 1
    n = min(n_seen, MAX_POINTS)
    padded, total = np.full(n + 2 * N_NEIGHBORS, np.inf), np.zeros(n)
    padded[:N_NEIGHBORS] = -np.inf
    own = padded[N_NEIGHBORS:]
    for i in range(n):
        own[i] = ordered[i if n == n_seen else (2 * i + 1) * n_seen // (2 * n)]
    # The k nearest are the nearer of the j-th on the left and the (k + 1 - j)-th on the right.
    for left in range(N_NEIGHBORS):
        lower, upper = padded[left:], padded[left + N_NEIGHBORS + 1 :]
        for i in range(n):
            nearer = min(own[i] - lower[i], upper[i] - own[i])
            total[i] += nearer if nearer < np.inf else 0
    n_points, share = 0, 1 / max(min(n - 1, N_NEIGHBORS), 1)
    for i in range(n):
        if i == 0 or own[i] != own[i - 1]:
            points[n_points], reach[n_points], n_points = own[i], total[i] * share, n_points + 1
        counts[n_points - 1] += 1
    return n_points


@compiled
def _to_unit_rows(curve: np.ndarray) -> None:
    for i in range(len(curve)):
        square = 1e-300
        for j in range(curve.shape[1]):
            square += curve[i, j] ** 2
        scale = 1 / np.sqrt(square)
        for j in range(curve.shape[1]):
            curve[i, j] *= scale


@compiled
def _best_runs(curve: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The k-means optimum among cuts of the curve into runs, tried at even steps along it."""
    n, k = curve.shape
    n_steps, travelled = 8 * (k + 1), np.zeros(n)
    for i in range(1, n):
        square = 0.0
        for j in range(k):
            square += (curve[i, j] - curve[i - 1, j]) ** 2
        travelled[i] = travelled[i - 1] + np.sqrt(square)
    # At each distinct cut: the points before it, their number of values, and the sums of those.
    cuts, sizes = np.zeros(n_steps + 2, np.intp), np.zeros(n_steps + 2)
    sums, last, step = np.zeros((k, n_steps + 2)), 1, 1
    for i in range(n):
        cuts[last], sizes[last] = i + 1, sizes[last] + counts[i]
        for j in range(k):
            sums[j, last] += counts[i] * curve[i, j]
        passed = step
        while i + 1 < n and step < n_steps and travelled[i + 1] >= travelled[-1] * (step / n_steps):
            step += 1
        if step > passed:
            last += 1
            sizes[last] = sizes[last - 1]
            for j in range(k):
                sums[j, last] = sums[j, last - 1]
    # best[r, end] is the most that r runs, up to that cut, take off the sum of squares.
    best, starts = np.full((k + 1, last + 1), -np.inf), np.zeros((k + 1, last + 1), np.intp)
    best[0, 0], gains = 0, np.empty(last + 1)
    for end in range(1, last + 1):
        gains[:end] = 0
        for j in range(k):
            for start in range(end):
                gains[start] += (sums[j, end] - sums[j, start]) ** 2
        for start in range(end):
            gains[start] /= sizes[end] - sizes[start]
        best[1, end] = gains[0]
        for runs in range(2, k + (end == last)):
            most, chosen = -np.inf, 0
            for start in range(end):
                gain = best[runs - 1, start] + gains[start]
                if gain > most:
                    most, chosen = gain, start
            best[runs, end], starts[runs, end] = most, chosen
    clusters, end = np.zeros(n, np.intp), last
    for runs in range(min(k, last), 1, -1):
        clusters[cuts[starts[runs, end]] : cuts[end]], end = runs - 1, starts[runs, end]
    return clusters


@compiled
def _lloyd(curve: np.ndarray, counts: np.ndarray, clusters: np.ndarray) -> None:
    """Move points to their nearest centre until none moves."""
    (n, k), previous = curve.shape, -np.inf
    while True:
        centres, sizes, halves = np.zeros((k, k)), np.zeros(k), np.zeros(k)
        for i in range(n):
            sizes[clusters[i]] += counts[i]
            for j in range(k):
                centres[clusters[i], j] += counts[i] * curve[i, j]
        for c in range(k):
            for j in range(k):
                centres[c, j] /= max(sizes[c], 1)
                halves[c] += centres[c, j] ** 2 / 2
        gain, has_moved = 0.0, False
        for i in range(n):
            most, nearest = -np.inf, 0
            for c in range(k):
                closeness = -halves[c]
                for j in range(k):
                    closeness += curve[i, j] * centres[c, j]
                if closeness > most:
                    most, nearest = closeness, c
            has_moved |= nearest != clusters[i]
            clusters[i], gain = nearest, gain + most * counts[i]
        # Rounding can pass a point to and fro for ever, but cannot raise the gain for ever.
        if not (has_moved and gain > previous):
            return
        previous = gain


@compiled
def _label(
    values: np.ndarray, points: np.ndarray, clusters: np.ndarray, labels: np.ndarray
) -> None:
    """Give each value the cluster of its nearest point. A gap keeps its label."""
    border = -np.inf
    for point in range(len(clusters)):
        if point == 0 or clusters[point] != clusters[point - 1]:
            border = (points[point - 1] + points[point]) / 2 if point else border
            for i in range(len(values)):
                labels[i] = clusters[point] if values[i] > border else labels[i]
