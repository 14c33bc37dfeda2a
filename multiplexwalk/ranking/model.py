"""A network and the options of a walk, prepared once for any number of seed sets."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from multiplexwalk.checks import require_choice, require_share
from multiplexwalk.graphs.cache import cached
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import Network, multiplexes
from multiplexwalk.names import shares_by_name
from multiplexwalk.numerics.sparse import Matrix, entry_rows
from multiplexwalk.numerics.walks.pooled import Changes
from multiplexwalk.numerics.walks.solver import RestartSolver, Solution
from multiplexwalk.ranking.aggregation import AGGREGATES, MEANS, boost, breadth, normalize_scores
from multiplexwalk.ranking.layer_weights import trust
from multiplexwalk.ranking.options import (
    Shares,
    WalkOptions,
    by_kind,
    jump_chances,
    restart_splits,
    restart_spread,
    switch_weights,
)
from multiplexwalk.ranking.overlap import Neighborhoods
from multiplexwalk.ranking.states import States
from multiplexwalk.ranking.structure import states_of, undirected
from multiplexwalk.ranking.transition import (
    TRANSITIONS,
    TransitionRules,
    make_solver,
    one_way_links,
)
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import spans

# The most memory that the walks of single seeds may take, kept to be mixed.
_SINGLES_BYTES = 2**31
# One entry of the matrix costs a walk about what adding this many numbers costs a mixture.
_WALK_COST = 5


@dataclass(frozen=True, eq=False)
class PreparedWalk:
    """Turns seeds' shares of the restart (seed sets by nodes) into visits and scores.

    It holds arrays and names but no graph, so it is cheap to send to a worker.
    """

    states: States
    rules: TransitionRules
    solver: RestartSolver
    spread: sparse.csr_array
    kind_shares: np.ndarray
    restart: float
    tolerance: float
    aggregate: str
    neighborhoods: Mapping[str, Neighborhoods]
    job_size: int = 0
    # Scores that sum to one hide how strong a seed set's candidates are beside another set's.
    unnormalized: bool = False
    # Seeds, and what `each_seed` gave for them, where mixing those is quicker than walking.
    seed_walks: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    def solve(
        self, shares: Matrix, n_jobs: int | None = None, changes: Changes | None = None
    ) -> Solution:
        starts = shares @ self.spread
        return self.solver.solve(
            starts, self.restart, self.tolerance, n_jobs, job_size=self.job_size, changes=changes
        )

    def trips(self, shares: Matrix) -> np.ndarray:
        """Seed sets by states: the expected visits in one trip. These are linear in the shares."""
        visits = self.solve(shares).scores
        visits *= self.solver.trip_lengths(visits, self.restart)[:, None]
        return visits

    def each_seed(self, seeds: np.ndarray) -> np.ndarray:
        """The `trips` from single seeds. A set's walk is their sum by its shares, scaled to one."""
        return self.trips(sparse.eye_array(self.states.n_nodes, format="csr")[seeds])

    def scores(self, shares: sparse.csr_array) -> np.ndarray:
        """Seed sets by nodes."""
        if self.seed_walks is None:
            return self.combine(self.solve(shares).scores, shares)
        seeds, trips = self.seed_walks
        visits = shares[:, seeds] @ trips
        visits /= visits.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)
        return self.combine(visits, shares)

    def combine(self, visits: np.ndarray, shares: sparse.csr_array) -> np.ndarray:
        """One score for each node, from the visits to its copies."""
        scores = np.empty(shares.shape)
        kinds = zip(self.states.kinds.items(), self.rules.layer_weights, strict=True)
        for (name, kind), weights in kinds:
            copies = kind.copies(visits)
            if neighborhoods := self.neighborhoods.get(name):
                own, totals = self.states.within(kind, shares), copies.sum(axis=1)
                walked = totals * breadth(copies, totals, neighborhoods.says)
                scores[:, kind.nodes] = walked * boost(neighborhoods.overlap(own))
                if not self.unnormalized:
                    normalize_scores(totals, scores[:, kind.nodes], (entry_rows(own), own.indices))
            else:
                mean = self.aggregate if np.count_nonzero(weights) > 1 else "sum"
                scores[:, kind.nodes] = MEANS[mean](copies, np.array(weights))
        return scores

    def batches(self, n_walks: int) -> list[slice]:
        return spans(n_walks, self.solver.block_size(self.restart, self.tolerance, n_walks))

    def for_many(self, shares: sparse.csr_array, n_jobs: int | None) -> Self:
        """Get ready for all these seed sets. Where they share few seeds, walk from each once."""
        seeds, n_sets, n_states = np.unique(shares.indices), shares.shape[0], self.states.n_states
        walk_cost = _WALK_COST * (self.solver.n_entries + n_states)
        mixing_pays = len(seeds) * walk_cost + shares.nnz * n_states < n_sets * walk_cost
        if not mixing_pays or 8 * len(seeds) * n_states > _SINGLES_BYTES:
            return replace(self, job_size=n_sets)
        trips, batches = np.empty((len(seeds), n_states)), self.batches(len(seeds))
        walk, tasks = replace(self, job_size=len(seeds)), [seeds[batch] for batch in batches]
        results = run_tasks(PreparedWalk.each_seed, walk, tasks, n_jobs=n_jobs, progress="Seeds")
        for batch, result in zip(batches, results, strict=True):
            trips[batch] = result
        return replace(self, seed_walks=(seeds, trips))


@working("Preparing the walk")
def prepare(
    network: Network, options: WalkOptions, n_jobs: int | None, *, visits_only: bool = False
) -> PreparedWalk:
    """Check the options, and reuse what an earlier query on this network has built.

    With `visits_only`, the tables behind the default score are left out.
    """
    require_share("restart", options.restart, allow_zero=False)
    require_share("tolerance", options.tolerance, allow_zero=False)
    require_choice("aggregate", aggregate := options.aggregate, AGGREGATES)
    require_choice("transition", options.transition, TRANSITIONS)
    kinds, links = multiplexes(network), one_way_links(network)
    states = states_of(network)
    switches = switch_weights(states, options.layer_switch)
    jumps = jump_chances(links, states, options.kind_jump)
    weights = _layer_weights(network, states, options)
    rules = TransitionRules(
        options.transition, bool(options.rescale_layers), switches, weights, jumps
    )
    splits = restart_splits(states, options.layer_restart, weights)
    kind_shares = shares_by_name("kind_restart", options.kind_restart, states.kinds, "kinds")

    def neighborhoods() -> dict[str, Neighborhoods]:
        fewest = 1 if aggregate == "overlap" else 2
        return {
            name: Neighborhoods(undirected(kind), own)
            for (name, kind), own in zip(kinds.items(), weights, strict=True)
            if np.count_nonzero(own) >= fewest
        }

    return PreparedWalk(
        states,
        rules,
        cached(network, "solver", rules, lambda: make_solver(network, states, rules, n_jobs)),
        cached(network, "spread", splits, lambda: restart_spread(states, splits)),
        kind_shares,
        float(options.restart),
        float(options.tolerance),
        aggregate,
        {}
        if aggregate in MEANS or visits_only
        else cached(network, "overlap", (aggregate, weights), neighborhoods),
    )


def _layer_weights(network: Network, states: States, options: WalkOptions) -> Shares:
    given = by_kind("layer_weights", states, options.layer_weights)
    by_evidence = options.aggregate not in MEANS
    return tuple(
        _own_weights(multiplex, given.get(name), by_evidence)
        for name, multiplex in multiplexes(network).items()
    )


def _own_weights(multiplex: Multiplex, given: Any, by_evidence: bool) -> tuple[float, ...]:  # noqa: ANN401
    """A layer that is not named keeps its usual weight. One that is set to 0 vouches for none."""
    names = list(multiplex)
    used = tuple(np.flatnonzero(shares_by_name("layer_weights", given, names, "layers", default=1)))
    named, usual = {} if given is None else dict(given), dict.fromkeys(names, 1.0)
    if by_evidence and len(used) > 1 and len(named) < len(names):
        layers = undirected(multiplex)
        earned = cached(multiplex, "trust", used, lambda: trust([layers[i] for i in used]))
        usual |= {names[i]: weight for i, weight in zip(used, earned, strict=True)}
    return tuple(shares_by_name("layer_weights", usual | named, names, "layers"))
