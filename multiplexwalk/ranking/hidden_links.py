"""Hiding the links under test, as a small change to the steps that all trials share."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.sparse import entry_rows, keep_entries, scale_rows
from multiplexwalk.numerics.walks.pooled import Changes
from multiplexwalk.ranking.states import Kind
from multiplexwalk.ranking.transition import LinkedKinds

# For trials, and two nodes of each: whether a link between them is hidden.
type _Rule = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class HiddenLinks:
    """A trial hides its held-out genes' links to its seeds of other kinds, or else all of them."""

    def __init__(self, linked: LinkedKinds, tested: Kind) -> None:
        self._linked, self._is_foreign = linked, np.ones(linked.within.n_pools, dtype=bool)
        self._is_foreign[tested.nodes] = False
        self._partners = sparse.csr_array(linked.links + linked.links.T)
        self._outgoing = linked.within.matrix.T.tocsr()
        self._arrivals = linked.steps().arrivals

    def changes(self, held_out: list[np.ndarray], seeds: list[np.ndarray]) -> Changes:
        """For the trials with these nodes. Only the ends of a hidden link step in another way."""
        within, n_trials = self._linked.within, len(seeds)
        is_held, is_disease = np.zeros((2, n_trials, within.n_pools), dtype=bool)
        for trial, (genes, own) in enumerate(zip(held_out, seeds, strict=True)):
            is_held[trial, genes] = is_disease[trial, own] = True
        is_disease &= self._is_foreign
        is_disease[~is_disease.any(axis=1)] = self._is_foreign
        is_hidden = partial(_is_hidden, is_held, is_disease)

        trials, nodes = self._ends(held_out, is_hidden)
        # What reaches an end by its other links is added anew.
        arrivals = self._arrivals[nodes].tocoo()
        walks, pools = trials[arrivals.row], nodes[arrivals.row]
        is_kept = ~is_hidden(walks, pools, within.pools[arrivals.col])
        kept = walks, within.n_states + pools, arrivals.col, arrivals.data * is_kept

        copies = within.members[nodes].tocoo()
        walks, sources = trials[copies.row], copies.col
        gains, is_stuck = self._gains(walks, sources, is_hidden)
        gained = walks[gains.row], gains.col, sources[gains.row], gains.data
        owners, rows, columns, chances = map(np.concatenate, zip(kept, gained, strict=True))
        n_rows, n = within.matrix.shape
        return Changes(
            sparse.csr_array((np.ones(len(nodes)), (trials, n + nodes)), (n_trials, n_rows)),
            sparse.csr_array(
                (chances, (owners, rows.astype(np.int64) * n + columns)), (n_trials, n_rows * n)
            ),
            sparse.csr_array(
                (np.ones(is_stuck.sum()), (walks[is_stuck], sources[is_stuck])), (n_trials, n)
            ),
        )

    def _ends(self, held_out: list[np.ndarray], is_hidden: _Rule) -> np.ndarray:
        """The trial and the node of each end of a hidden link."""
        genes = np.concatenate(held_out)
        trials = np.repeat(np.arange(len(held_out)), list(map(len, held_out)))
        links = self._partners[genes].tocoo()
        ends = np.stack([trials[links.row], genes[links.row], links.col])
        ends = ends[:, is_hidden(*ends)]
        return np.unique(np.hstack([ends[:2], ends[::2]]), axis=1)

    def _gains(
        self, trials: np.ndarray, sources: np.ndarray, is_hidden: _Rule
    ) -> tuple[sparse.coo_array, np.ndarray]:
        """By how much the steps that are left to `sources` grow, and which have none left."""
        linked, within = self._linked, self._linked.within
        nodes = within.pools[sources]
        links = linked.links[nodes]
        rows = entry_rows(links)
        is_kept = ~is_hidden(trials[rows], nodes[rows], links.indices)
        stayed, jumped = linked.departures(sources, links)
        stays, jumps = linked.departures(sources, keep_entries(links, is_kept))
        across = sparse.hstack([within.switches(sources), sparse.csr_array(links.shape)], "csr")
        inside = scale_rows(self._outgoing[sources] + across, stays - stayed)
        nowhere = sparse.csr_array((len(sources), within.n_states))
        outside = sparse.hstack([nowhere, jumps - keep_entries(jumped, is_kept)], "csr")
        is_stuck = ~linked.has_edges[sources] & (jumped.sum(axis=1) > 0) & (jumps.sum(axis=1) == 0)
        return (inside + outside).tocoo(), is_stuck


def _is_hidden(
    is_held: np.ndarray, is_disease: np.ndarray, trials: np.ndarray, a: np.ndarray, b: np.ndarray
) -> np.ndarray:
    return is_held[trials, a] & is_disease[trials, b] | is_held[trials, b] & is_disease[trials, a]
