"""The rules that turn edges and links into the chances of a walker's next step.

Matrices here are transposed: row j holds what leads into state j. The solver reads them that way,
and an undirected layer is its own transpose, so the usual network is never transposed at all.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from multiplexwalk.graphs.heterogeneous import Heterogeneous, KindPair
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.names import name_rank
from multiplexwalk.numerics.sparse import (
    divide,
    normalize_rows,
    scale_columns,
    with_data,
    without_diagonal,
)
from multiplexwalk.walk.states import Network, States

TRANSITIONS = ("supra", "block")


@dataclass(frozen=True)
class Rules:
    """All that a transition matrix depends on, besides its network."""

    transition: str
    rescale_layers: bool
    switch_weights: tuple[float, ...]
    jump_chances: tuple[float, ...]


class Steps(NamedTuple):
    """The transposed transition matrix of one kind alone, and which states have a way onward."""

    incoming: sparse.csr_array
    can_move: np.ndarray


def one_way_links(network: Network) -> dict[KindPair, sparse.csr_array]:
    """The link weights for each (from, to) pair of kinds."""
    if not isinstance(network, Heterogeneous):
        return {}
    links = {pair: link.matrix for pair, link in network.links.items()}
    return links | {(b, a): k.matrix.T for (a, b), k in network.links.items() if not k.directed}


def steps_within(multiplex: Multiplex, switch: float, rules: Rules) -> Steps:
    """Weigh layers by 1 - switch and the coupling by switch, then normalise each state's steps."""
    edges = [without_diagonal(layer.aligned(multiplex.nodes)) for layer in multiplex.values()]
    flipped = [
        matrix.T.tocsr() if layer.directed else matrix
        for matrix, layer in zip(edges, multiplex.values(), strict=True)
    ]
    if len(edges) == 1:
        return _normalized(flipped[0])
    if rules.transition == "block":
        flipped = [_normalized(matrix).incoming for matrix in flipped]
    elif rules.rescale_layers:
        flipped = [
            with_data(matrix, matrix.data / matrix.data.max(initial=0)) for matrix in flipped
        ]
    ties, across = name_rank(multiplex.nodes), switch / (len(edges) - 1)
    couplings = [across * multiplex.coupling.links(matrix, ties).T.tocsr() for matrix in edges]
    blocks = [
        [*couplings[:layer], (1 - switch) * within, *couplings[layer + 1 :]]
        for layer, within in enumerate(flipped)
    ]
    supra = sparse.block_array(blocks, format="csr")
    supra.eliminate_zeros()
    return _normalized(supra)


def join_kinds(
    states: States,
    within: Mapping[str, Steps],
    links: Mapping[KindPair, sparse.csr_array],
    rules: Rules,
) -> sparse.csc_array:
    """The whole transition matrix, the right way round."""
    if len(within) == 1:
        return next(iter(within.values())).incoming.T
    chances = dict(zip(links, rules.jump_chances, strict=True))
    blocks = {}
    for source, kind in states.kinds.items():
        n_copies, own = len(kind.layers), within[source]
        outward = {b: sparse.csr_array(matrix) for (a, b), matrix in links.items() if a == source}
        jumps = {
            target: np.tile(chances[source, target] * (matrix.sum(axis=1) > 0), n_copies)
            for target, matrix in outward.items()
        }
        leaving = sum(jumps.values(), np.zeros(len(own.can_move)))
        staying = (1 - leaving).clip(min=0)
        blocks[source, source] = scale_columns(own.incoming, staying)
        for target, matrix in outward.items():
            # A state with links and no edges always takes a link.
            chance = np.where(own.can_move, jumps[target], divide(jumps[target], leaving))
            n_landings = len(states.kinds[target].layers)
            every_copy = np.full((n_landings, n_copies), 1 / n_landings)
            spread = sparse.kron(every_copy, normalize_rows(matrix).T, format="csr")
            blocks[target, source] = scale_columns(spread, chance)
    sizes = {name: len(steps.can_move) for name, steps in within.items()}
    grid = [
        [blocks.get((b, a), sparse.csr_array((sizes[b], sizes[a]))) for a in sizes] for b in sizes
    ]
    return sparse.block_array(grid, format="csr").T


def _normalized(incoming: sparse.csr_array) -> Steps:
    strengths = np.ones(incoming.shape[0]) @ incoming
    chances = strengths[incoming.indices]
    np.divide(incoming.data, chances, out=chances)
    return Steps(with_data(incoming, chances), strengths > 0)
