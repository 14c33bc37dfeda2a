"""The walker's rule for fusion: where it steps, where it switches, and where it starts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from multiplexwalk.graphs.coupling import IdentityCoupling
from multiplexwalk.graphs.multiplex import Multiplex, supra_blocks
from multiplexwalk.graphs.supra import SupraBlocks
from multiplexwalk.numerics.sparse import (
    block_diagonal,
    diagonal,
    divide,
    normalize_rows,
    scale_rows,
    without_diagonal,
)
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.numerics.walks.push import ForwardPush

# Row sums outside this range are normalised away before their reciprocals are taken.
_SAFE_SUMS = (1e-100, 1e100)


@dataclass(frozen=True)
class LayerMoves:
    """How the walker leaves one layer's nodes, and how that layer's seeds start.

    From node x it steps to y with `step_scale[x] * adjacency[x, y]`, or goes to y in another layer
    with `switches[x, y]` times that layer's `share[y]`. The walk from seed x starts on x with
    `seed_stay[x]`, and elsewhere as a switch does, by `seed_switches`.
    """

    share: np.ndarray
    adjacency: sparse.csr_array
    is_symmetric: bool
    step_scale: np.ndarray
    switches: sparse.csr_array
    seed_stay: np.ndarray
    seed_switches: sparse.csr_array

    def steps(self) -> sparse.csr_array:
        return scale_rows(self.adjacency, self.step_scale)


class SeedGroup(NamedTuple):
    """A start for each node (n x Ln), and how much the walks' mass in each layer counts."""

    starts: sparse.csr_array
    readout: np.ndarray

    def by_node(self, scores: np.ndarray) -> np.ndarray:
        return self.readout @ scores.reshape(-1, len(self.readout), self.starts.shape[0])


@dataclass(frozen=True)
class FusionTransition:
    """A walk on L layers of n nodes.

    With `one_seed`, a sample's seeds all start alike, and one walk's mass in every layer counts.
    Otherwise each layer's seed counts, with its share, for the mass that ends in its own layer.
    """

    layers: list[LayerMoves]
    one_seed: bool

    @property
    def n_nodes(self) -> int:
        return len(self.layers[0].share)

    def transition(self) -> sparse.csr_array:
        return self._supra([(moves.steps(), moves.switches) for moves in self.layers])

    def forward_push(self, restart: float) -> ForwardPush:
        """The same walk, for following each start only as far as it matters."""
        within = [without_diagonal(moves.steps()) for moves in self.layers]
        across = [without_diagonal(moves.switches) for moves in self.layers]
        if any(links.nnz for links in across):
            steps = self._supra(list(zip(within, across, strict=True)))
        else:
            steps = block_diagonal(within)
        own = [
            (m.step_scale * m.adjacency.diagonal(), m.switches.diagonal(), m.share)
            for m in self.layers
        ]
        loops, leaving, entering = np.hstack(own)
        pools = np.tile(np.arange(self.n_nodes, dtype=steps.indices.dtype), len(self.layers))
        no_edges = sparse.csr_array((len(pools) + self.n_nodes, len(pools)))
        return ForwardPush(steps, PooledSteps(no_edges, pools, leaving, entering), loops, restart)

    def seed_groups(self) -> list[SeedGroup]:
        """Those whose walks add up to the fusion."""
        n, n_layers = self.n_nodes, len(self.layers)
        if self.one_seed:
            starts = sparse.hstack([diagonal(moves.share) for moves in self.layers], format="csr")
            return [SeedGroup(starts, np.full(n_layers, 1 / n_layers))]
        starts = self._supra([(diagonal(m.seed_stay), m.seed_switches) for m in self.layers])
        return [
            SeedGroup(scale_rows(starts[i * n : (i + 1) * n], moves.share), np.eye(n_layers)[i])
            for i, moves in enumerate(self.layers)
        ]

    def _supra(self, rows: list[tuple[sparse.csr_array, sparse.csr_array]]) -> sparse.csr_array:
        """Assemble each layer's block within itself and its links to the others."""
        within, across = zip(*rows, strict=True)
        shares = np.array([moves.share for moves in self.layers])
        return SupraBlocks(within, across, entering=shares).matrix()


def fusion_transition(
    multiplex: Multiplex, weights: np.ndarray, *, stay: float | None, seed_share: float | None
) -> FusionTransition:
    """Lay out the walk. A sample's weight is shared among the layers in which it has edges.

    Without `stay` or `seed_share`, a layer keeps its own share of the walker or of the seed.
    """
    is_present = multiplex.presence.to_numpy().T
    blocks, layers = supra_blocks(multiplex), []
    is_linked = np.array([np.diff(adjacency.indptr) > 0 for adjacency in blocks.within])
    shares = is_linked * weights[:, None]
    # A sample that has only layers of weight 0 is still placed, by those.
    for fallback in (is_linked, is_present):
        shares = np.where(shares.any(axis=0), shares, fallback)
    shares = shares / shares.sum(axis=0)
    for layer, adjacency, links, share in zip(
        multiplex.values(), blocks.within, blocks.across, shares, strict=True
    ):
        is_symmetric = not layer.directed
        reach = links @ (1 - share)
        stays, seed_stay = (
            np.where(reach > 0, share if chance is None else chance, 1.0)
            for chance in (stay, seed_share)
        )
        is_stuck = np.diff(adjacency.indptr) == 0
        if is_stuck.any():
            adjacency = adjacency + diagonal(is_stuck.astype(float))
        sums = adjacency.sum(axis=1)
        if sums.min() < _SAFE_SUMS[0] or sums.max() > _SAFE_SUMS[1]:
            adjacency, sums, is_symmetric = normalize_rows(adjacency), np.ones_like(sums), False
        switches, seed_switches = (
            scale_rows(links, divide(1 - s, reach)) for s in (stays, seed_stay)
        )
        layers.append(
            LayerMoves(
                share, adjacency, is_symmetric, stays / sums, switches, seed_stay, seed_switches
            )
        )
    is_identity = isinstance(multiplex.coupling, IdentityCoupling)
    return FusionTransition(layers, one_seed=is_identity and seed_share is None)
