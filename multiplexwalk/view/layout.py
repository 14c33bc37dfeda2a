"""Where to draw each node: a force-directed layout in screen units.

Edges pull like springs, all nodes repel one another with a force of 1/distance, and gravity holds
loose parts near the centre. A point is a complex number throughout.
"""

import numpy as np
from scipy import sparse

from multiplexwalk.formats.graph_tables import GraphTables
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.view.selection import edge_ranks, relative_weights

# The distance between a typical node and the nearest other, in pixels.
_SPACING = 60.0
# More edges a node than this would only blur the picture.
_EDGES_PER_NODE = 8
# Above this many nodes, repulsion is summed on a grid instead of pair by pair.
_MAX_PAIRWISE = 300
_GRID = 64
_GRAVITY = 0.04
_MOMENTUM = 0.8


def positions(tables: GraphTables, points: np.ndarray | None = None) -> np.ndarray:
    """The x and y of each node. Layer copies stand in a ring of panels with one layout."""
    points = entity_points(tables) if points is None else points
    if tables.entities is not None and len(points):
        panel = tables.nodes["layer"].factorize()[0]
        width, height = (1.1 * np.ptp(axis) + 2 * _SPACING for axis in (points.real, points.imag))
        centres = _ring(panel.max() + 1)[panel]
        points = points + width * centres.real + 1j * height * centres.imag
    return np.column_stack([points.real, points.imag]).round(1)


def _ring(n_panels: int) -> np.ndarray:
    """Centres of unit squares that do not overlap."""
    turns = (np.arange(n_panels) - 0.5) / n_panels - 0.25
    centres = np.exp(2j * np.pi * turns)
    steps = np.diff(centres, append=centres[0])
    return centres / (np.maximum(abs(steps.real), abs(steps.imag)).min() or 1)


def entity_points(tables: GraphTables) -> np.ndarray:
    """A point for each node; the copies of one entity share theirs."""
    rows = np.arange(len(tables.nodes)) if tables.entities is None else tables.entities
    # Numbering the entities by name makes the picture independent of the order of the rows.
    _, first, entity = np.unique(rows, return_index=True, return_inverse=True)
    by_name = tables.nodes["name"].iloc[first].astype(str).to_numpy().argsort(kind="stable")
    entity = np.argsort(by_name)[entity]
    if len(first) < 2:
        return np.zeros(len(rows), dtype=complex)
    springs = _springs(tables, entity, len(first))
    points = _relax(springs, _smooth_start(springs))
    return _separate(_level(points))[entity]


def _springs(tables: GraphTables, entity: np.ndarray, n: int) -> sparse.csr_array:
    source, target = (entity[end] for end in tables.ends())
    kept = (source != target) & ~tables.is_coupling()
    ends = np.minimum(source, target)[kept], np.maximum(source, target)[kept]
    pairs = sparse.csr_array((relative_weights(tables)[kept], ends), shape=(n, n)).tocoo()
    source, target, weight = pairs.row, pairs.col, pairs.data
    if len(weight) > _EDGES_PER_NODE * n:
        kept = edge_ranks(source, target, weight) < _EDGES_PER_NODE
        source, target, weight = source[kept], target[kept], weight[kept]
    if len(weight):
        weight = np.clip(weight / np.median(weight), 0.2, 3)
    springs = sparse.csr_array((weight.astype(np.float32), (source, target)), shape=(n, n))
    return springs + springs.T


def _pull(springs: sparse.csr_array, points: np.ndarray) -> np.ndarray:
    return springs @ points.real + 1j * (springs @ points.imag)


def _smooth_start(springs: sparse.csr_array) -> np.ndarray:
    """Random points, averaged along edges until communities have drawn together."""
    n = springs.shape[0]
    noise = np.random.default_rng(0).standard_normal(2 * n, np.float32).view(np.complex64)
    points, degree = noise, springs.sum(axis=1)
    for _ in range(30):
        points = (points * degree + _pull(springs, points)) / (2 * degree + 1e-6)
        points -= points.mean()
        points /= points.std() + 1e-12
    return (points + 0.1 * noise) * n**0.5


def _relax(springs: sparse.csr_array, points: np.ndarray) -> np.ndarray:
    n, degree = len(points), springs.sum(axis=1)
    repulsion = _pairwise_repulsion if n <= _MAX_PAIRWISE else _grid_repulsion
    gravity = _GRAVITY * max(float(degree.mean()), 1.0)
    velocity = np.zeros_like(points)
    strides = np.geomspace(0.3 * n**0.5, 0.02, 150 if n <= 5000 else 50).tolist()
    for longest in with_progress(strides, "Layout"):
        force = _pull(springs, points) - (degree + gravity) * points + repulsion(points)
        velocity = _MOMENTUM * velocity + force / (degree + gravity + 1)
        velocity *= longest / np.maximum(np.abs(velocity), longest)
        points = points + velocity
    return points


def _pairwise_repulsion(points: np.ndarray) -> np.ndarray:
    x, y = points.real.copy(), points.imag.copy()
    closeness = 1 / ((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + np.float32(0.01))
    total = closeness.sum(axis=1)
    return (total * x - closeness @ x) + 1j * (total * y - closeness @ y)


def _grid_repulsion(points: np.ndarray) -> np.ndarray:
    """Spread the nodes over a grid, convolve it with the force, and read the field back."""
    corner = complex(points.real.min(), points.imag.min())
    cell = max(np.ptp(points.real), np.ptp(points.imag)) / (_GRID - 1.01)
    scaled = (points - corner) / cell
    (right, column), (down, row) = np.modf(scaled.real), np.modf(scaled.imag)
    side = 2 * _GRID  # The padding keeps the circular convolution from wrapping round.
    cells = (row * side + column).astype(np.intp) + np.array([[0], [1], [side], [side + 1]])
    left, up = 1 - right, 1 - down
    shares = np.array([left * up, right * up, left * down, right * down])
    mass = np.bincount(cells.ravel(), shares.ravel(), side**2).astype(np.float32)
    field = np.fft.ifft2(np.fft.fft2(mass.reshape(side, side)) * _FORCE_SPECTRUM)
    return (field.ravel()[cells] * shares).sum(axis=0) / cell


def _force_spectrum() -> np.ndarray:
    steps = np.fft.fftfreq(2 * _GRID, 0.5 / _GRID)
    offsets = steps + 1j * steps[:, None]
    return np.fft.fft2(offsets / np.maximum(np.abs(offsets) ** 2, 1)).astype(np.complex64)


_FORCE_SPECTRUM = _force_spectrum()


def _level(points: np.ndarray) -> np.ndarray:
    """Centre the points and turn their long axis horizontal, as screens are wide."""
    points = points.astype(complex) - points.mean()
    return points * np.exp(-0.5j * np.angle((points**2).sum()))


def _separate(points: np.ndarray) -> np.ndarray:
    """Scale to screen units, and push apart the nodes that would cover each other."""
    n = len(points)
    # The dense core sets the scale, and outliers are drawn in so that it fills the picture.
    radius = np.abs(points) / (1.4 * np.median(np.abs(points)))
    radius = np.minimum(radius, 1) + 0.4 * np.log(np.maximum(radius, 1))
    points = 0.9 * _SPACING * n**0.5 * radius * np.exp(1j * np.angle(points))
    for _ in range(40 if n <= 5000 else 0):
        first, second = _close_pairs(points)
        if not len(first):
            break
        gap = points[first] - points[second]
        push = (_SPACING - np.abs(gap)) * np.exp(1j * np.angle(gap)) / 2
        np.add.at(points, first, push)
        np.add.at(points, second, -push)
    return points


def _close_pairs(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    radius = 0.9 * _SPACING
    if len(points) <= _MAX_PAIRWISE:
        first, second = np.nonzero(np.triu(np.abs(points[:, None] - points) < radius, 1))
        return first, second
    from scipy.spatial import KDTree

    pairs = KDTree(points.view(float).reshape(-1, 2)).query_pairs(radius, output_type="ndarray")
    return pairs[:, 0], pairs[:, 1]
