"""The walker's rule for fusion: where it steps, where it switches, and where it starts."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import quoted
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.coupling import IdentityCoupling
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.names import locate, name_rank
from multiplexwalk.numerics.sparse import divide, normalize_rows, scale_columns, scale_rows


def weight_vector(multiplex: Multiplex, layer_weights: Mapping[str, float] | None) -> np.ndarray:
    """The layers' weights in their order, summing to one. A layer that is not named weighs 1."""
    weights = np.ones(len(multiplex))
    if layer_weights is not None:
        if not isinstance(layer_weights, Mapping | pd.Series):
            raise InputError(
                f"layer_weights must map layer names to numbers; found {layer_weights!r}."
            )
        for name, weight in layer_weights.items():
            (position,) = locate([name], pd.Index(list(multiplex)), "layer")
            if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
                raise InputError(
                    f"the weight of layer {name!r} must be finite and at least 0; found {quoted(weight)}."
                )
            weights[position] = weight
    if not weights.any():
        raise InputError("every layer has the weight 0. Give at least one a positive weight.")
    return weights / weights.sum()


@dataclass(frozen=True)
class FusionWalk:
    """A walk on L layers of n nodes. Each list has an entry for each layer.

    From node x of layer l, the walker steps to y in that layer with `steps[l][x, y]`, or to y in
    another layer m with `switches[l][x, y] * shares[m, y]`. The walk from seed x of layer l starts
    on that seed with `seed_stays[l, x]`, and elsewhere as a switch does, by `seed_switches[l]`.
    """

    shares: np.ndarray
    steps: list[sparse.csr_array]
    switches: list[sparse.csr_array]
    seed_stays: np.ndarray
    seed_switches: list[sparse.csr_array]
    # Whether a sample's seeds all start alike, so that one walk serves every layer.
    has_one_seed: bool

    def transition(self) -> sparse.csr_array:
        return self._supra(self.steps, self.switches)

    def starts(self) -> sparse.csr_array:
        """A row for each seed: each sample if `has_one_seed`, else each sample of each layer."""
        if self.has_one_seed:
            return sparse.hstack([diagonal(share) for share in self.shares], format="csr")
        return self._supra([diagonal(stay) for stay in self.seed_stays], self.seed_switches)

    def _supra(
        self, within: list[sparse.csr_array], across: list[sparse.csr_array]
    ) -> sparse.csr_array:
        blocks = [
            [own if i == j else scale_columns(links, share) for j, share in enumerate(self.shares)]
            for i, (own, links) in enumerate(zip(within, across, strict=True))
        ]
        return sparse.block_array(blocks, format="csr")


def diagonal(values: np.ndarray) -> sparse.csr_array:
    return sparse.diags_array(values, format="csr")


def fusion_walk(
    multiplex: Multiplex, weights: np.ndarray, *, stay: float | None, seed_share: float | None
) -> FusionWalk:
    """Lay out the walk. A sample's weight is shared among the layers that it has.

    Without `stay` or `seed_share`, a layer keeps its own share of the walker or of the seed.
    """
    is_present = multiplex.presence.to_numpy().T
    shares = is_present * weights[:, None]
    # A sample that has only layers of weight 0 is still placed, by those.
    shares = np.where(shares.any(axis=0), shares, is_present)
    shares = shares / shares.sum(axis=0)
    tie_rank = name_rank(multiplex.nodes)
    steps, switches, seed_stays, seed_switches = [], [], [], []
    for name, share in zip(multiplex, shares, strict=True):
        adjacency = multiplex.block(name, name)
        links = multiplex.coupling.links(adjacency, tie_rank)
        reach = links @ (1 - share)
        stays, seed_stay = (
            np.where(reach > 0, share if chance is None else chance, 1.0)
            for chance in (stay, seed_share)
        )
        is_stuck = (np.diff(adjacency.indptr) == 0) & (share > 0)
        if is_stuck.any():
            adjacency = adjacency + diagonal(is_stuck.astype(float))
        steps.append(scale_rows(normalize_rows(adjacency), stays))
        switches.append(scale_rows(links, divide(1 - stays, reach)))
        seed_stays.append(seed_stay)
        seed_switches.append(scale_rows(links, divide(1 - seed_stay, reach)))
    has_one_seed = seed_share is None and isinstance(multiplex.coupling, IdentityCoupling)
    return FusionWalk(shares, steps, switches, np.array(seed_stays), seed_switches, has_one_seed)
