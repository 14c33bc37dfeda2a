"""The rules that turn edges and links into the chances of a walker's next step.

A walk reads the steps into each state, and an undirected layer is its own transpose, so the usual
network is never transposed at all. The pools of its `PooledSteps` are the nodes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from multiplexwalk.convert.parts import KindPair
from multiplexwalk.graphs.heterogeneous import Heterogeneous
from multiplexwalk.graphs.multiplex import Multiplex, supra_blocks
from multiplexwalk.graphs.network import Network, multiplexes
from multiplexwalk.graphs.supra import SupraBlocks
from multiplexwalk.numerics.sparse import (
    divide,
    entry_rows,
    normalize_rows,
    scale_columns,
    with_data,
    without_diagonal,
)
from multiplexwalk.numerics.walks.pooled import PooledSteps
from multiplexwalk.numerics.walks.solver import RestartSolver
from multiplexwalk.ranking.options import Shares
from multiplexwalk.ranking.states import States

TRANSITIONS = ("supra", "block")


@dataclass(frozen=True)
class TransitionRules:
    """All that a transition matrix depends on, besides its network."""

    transition: str
    rescale_layers: bool
    switch_weights: tuple[float, ...]
    layer_weights: Shares
    jump_chances: tuple[float, ...]


def one_way_links(network: Network) -> dict[KindPair, sparse.csr_array]:
    """The link weights for each (from, to) pair of kinds."""
    if not isinstance(network, Heterogeneous):
        return {}
    links = {pair: link.matrix for pair, link in network.links.items()}
    return links | {(b, a): k.matrix.T for (a, b), k in network.links.items() if not k.directed}


def supra_weights(multiplex: Multiplex, number: int, rules: TransitionRules) -> PooledSteps:
    """The layers of the kind with that number, weighted by 1 - δ, and their coupling, by δ."""
    switch, weights = rules.switch_weights[number], np.array(rules.layer_weights[number])
    blocks, is_alone = supra_blocks(multiplex), np.count_nonzero(weights) == 1
    within = []
    for adjacency, layer, weight in zip(blocks.within, multiplex.values(), weights, strict=True):
        edges = without_diagonal(adjacency) if weight else sparse.csr_array(adjacency.shape)
        if not is_alone and rules.transition == "block":
            edges = normalize_rows(edges)
        else:
            if not is_alone and rules.rescale_layers:
                edges = with_data(edges, edges.data / edges.data.max(initial=0))
            edges = edges if layer.directed else edges.T  # the same matrix, stored by columns
        within.append(edges if is_alone else (1 - switch) * edges)
    if len(multiplex) == 1:
        return PooledSteps.plain(within[0].T.tocsr())
    # The other layers share δ by their weights. Those that together weigh less than the walker's
    # own get less than δ, so that a layer fades out with its weight.
    leaving = switch / np.maximum(1 - weights, weights)
    across = [share * links for share, links in zip(leaving, blocks.across, strict=True)]
    # As published, the walker also enters the copies that a layer lacks.
    entering = np.broadcast_to(weights[:, None], (len(weights), len(multiplex.nodes)))
    return SupraBlocks(within, across, entering=entering).pooled()


class LinkedKinds:
    """The steps `within` each kind, as if there were no others, and the `links` between nodes."""

    def __init__(self, network: Network, states: States, rules: TransitionRules) -> None:
        kinds, links = multiplexes(network), one_way_links(network)
        weights = PooledSteps.side_by_side(
            [supra_weights(own, number, rules) for number, own in enumerate(kinds.values())]
        )
        strengths = weights.sums()
        self.states, self.within, self.has_edges = states, weights.divided(strengths), strengths > 0
        sizes = {name: len(own.nodes) for name, own in kinds.items()}
        grid = [
            [sparse.csr_array(links.get((a, b), (sizes[a], sizes[b]))) for b in kinds]
            for a in kinds
        ]
        self.links = sparse.block_array(grid, format="csr")
        chances = dict(zip(links, rules.jump_chances, strict=True))
        self._chances = np.array([[chances.get((a, b), 0.0) for b in kinds] for a in kinds])

    def departures(
        self, sources: np.ndarray, links: sparse.csr_array
    ) -> tuple[np.ndarray, sparse.csr_array]:
        """For states with these rows of links: the chance to stay in the kind, and each jump's."""
        kind_numbers, n_kinds = self.states.kind_numbers, len(self._chances)
        groups = entry_rows(links).astype(np.int64) * n_kinds + kind_numbers(links.indices)
        sums = np.bincount(groups, links.data, len(sources) * n_kinds)
        chances = self._chances[kind_numbers(self.within.pools[sources])]
        chances *= sums.reshape(chances.shape) > 0
        leaving = chances.sum(axis=1, keepdims=True)
        # A state with links and no edges always takes a link.
        chances = np.where(self.has_edges[sources, None], chances, divide(chances, leaving))
        jumps = divide(links.data, sums[groups]) * chances.ravel()[groups]
        return (1 - leaving[:, 0]).clip(min=0), with_data(links, jumps)

    def steps(self) -> PooledSteps:
        within = self.within
        staying, jumps = self.departures(np.arange(within.n_states), self.links[within.pools])
        direct, arrivals = (scale_columns(own, staying) for own in (within.direct, within.arrivals))
        matrix = sparse.vstack([direct, arrivals + jumps.T], format="csr")
        return replace(within, matrix=matrix, leaving=within.leaving * staying)


def make_solver(
    network: Network, states: States, rules: TransitionRules, n_jobs: int | None
) -> RestartSolver:
    first, *others = multiplexes(network).values()
    if others:
        return RestartSolver(LinkedKinds(network, states, rules).steps(), n_jobs=n_jobs)
    return RestartSolver(supra_weights(first, 0, rules), normalize=True, n_jobs=n_jobs)
