"""The result of one walk, and what explains it."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_count
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.heterogeneous import Heterogeneous
from multiplexwalk.graphs.network import Network
from multiplexwalk.names import Names
from multiplexwalk.ranking.explanations import Explanation
from multiplexwalk.ranking.model import PreparedWalk
from multiplexwalk.ranking.ordering import Best, best_first
from multiplexwalk.ranking.paths import strongest_paths
from multiplexwalk.ranking.seeds import SeedMatrix, candidate_nodes, locate_nodes, without_seeds
from multiplexwalk.runtime.remarks import warn


class Ranking(Displayed):
    """The scores that `rwr` gives a network's nodes, and the means to explain them.

    Get one from `rwr`; it is not meant to be built by hand.

    Attributes
    ----------
    skipped
        The unknown seeds that `skip_unknown` left out.
    matched
        For each seed that was found through HGNC's table, its name in the network.
    iterations, residual
        How the solver ended: the rounds that it took, and the error that remained.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C")])
    >>> ranking = mw.rwr(chain, ["A"])
    >>> ranking.scores.round(3).to_dict()
    {'A': 0.735, 'B': 0.231, 'C': 0.035}
    >>> ranking.seeds.to_dict()
    {'A': 1.0}
    """

    def __init__(
        self,
        network: Network,
        walk: PreparedWalk,
        shares: sparse.csr_array,
        found: SeedMatrix,
        n_jobs: int | None,
    ) -> None:
        self._network, self._walk, self._shares, self._n_jobs = network, walk, shares, n_jobs
        self._visits, self.iterations, self.residual = walk.solve(shares, n_jobs)
        self._scores = walk.combine(self._visits, shares)[0]
        self._explanation = Explanation(walk, shares, self._visits)
        self.skipped, self.matched = found.skipped, found.matched
        if not self._scores.any():
            raise InputError(
                "every score is 0, as the walker never enters one of the layers, and this "
                'aggregate needs them all. Raise layer_switch, or use aggregate="sum".'
            )

    @property
    def _index(self) -> pd.Index:
        return self._walk.states.index

    @property
    def scores(self) -> pd.Series:
        """Every node's score, seeds included, in the network's order."""
        return pd.Series(self._scores, self._index, name="score", copy=True)

    @property
    def seeds(self) -> pd.Series:
        """Each seed's share of the restart."""
        return pd.Series(
            self._shares.data, self._index[self._shares.indices], name="share", copy=True
        )

    @property
    def layer_weights(self) -> pd.Series:
        """Each layer's share of the weight; by kind and layer on a `Heterogeneous` network."""
        states = self._walk.states
        pairs = [(name, layer) for name, kind in states.kinds.items() for layer in kind.layers]
        index = pd.MultiIndex.from_tuples(pairs, names=["kind", "layer"])
        weights = np.concatenate(self._walk.rules.layer_weights)
        return pd.Series(weights, index if states.has_kinds else index.droplevel(0), name="weight")

    @property
    def layer_scores(self) -> pd.DataFrame:
        """Nodes by layers: the chance of finding the walker at each copy. They sum to one."""
        return self._by_layer(self._explanation.visits_by_layer())

    @property
    def layer_shares(self) -> pd.DataFrame:
        """Nodes by layers: each layer's share of a node's score, or 0 if it has none."""
        return self._by_layer(self._explanation.by_layer)

    def _by_layer(self, values: np.ndarray) -> pd.DataFrame:
        layers = pd.Index(self._explanation.layers, name="layer")
        return pd.DataFrame(values, self._index, layers, copy=True)

    def top(
        self, n: int | None = 20, *, candidates: Names | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """List the best nodes that are not seeds.

        Parameters
        ----------
        n
            How many to list, of those that the walk reaches. None lists all, with the others last.
        candidates
            Rank only these, such as the genes in which a patient has a variant. A warning names
            any that the network lacks, and any that are seeds.
        kind
            On a `Heterogeneous` network, the one kind of node to list. None lists every kind.

        Returns
        -------
        pandas.DataFrame
            A row for each node, best first, with the columns `rank`, `score` and, where there are
            several layers, `share_<layer>`: that layer's share of the score. The default score on
            several layers is in proportion to the product of three more columns: the walker's
            `visits`, their `breadth` across the layers, and a `boost` for neighbours shared with
            the seeds. Tied nodes share a rank and go by name.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> fork = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("B", "D")])
        >>> mw.rwr(fork, ["A"]).top()["rank"].to_dict()
        {'B': 1, 'C': 2, 'D': 2}
        """
        nodes, ranks, scores = self._best(n, candidates, kind)
        table = pd.DataFrame({"rank": ranks, "score": scores}, self._index[nodes])
        kinds = self._walk.states.kinds
        shown = [own for name, own in kinds.items() if kind in (None, name) and len(own.layers) > 1]
        shares = self.layer_shares.iloc[nodes] if shown else table
        layers = (layer for own in shown for layer in own.layers)
        table = table.assign(**{f"share_{layer}": shares[layer].to_numpy() for layer in layers})
        if any(own.name in self._walk.neighborhoods for own in shown):
            table[list(self._explanation.factors)] = self._explanation.factors.to_numpy()[nodes]
        return table

    def seed_shares(self, nodes: Names | None = None) -> pd.DataFrame:
        """Tell how much of its score a node owes to each seed.

        This takes one more walk for each seed.

        Parameters
        ----------
        nodes
            The nodes to explain. None takes the top 20.

        Returns
        -------
        pandas.DataFrame
            Nodes by seeds: the share of the node's score that comes from that seed.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
        >>> mw.rwr(chain, ["A", "D"]).seed_shares().loc["B"].round(2).to_dict()
        {'A': 0.86, 'D': 0.14}
        """
        states, seeds = self._walk.states, self._shares.indices
        chosen = self._chosen(nodes)
        columns = self._index[seeds] if states.has_kinds else self._index[seeds].rename("seed")
        shares = self._explanation.by_seed(chosen, self._n_jobs)
        return pd.DataFrame(shares, self._index[chosen], columns)

    def explain(self, nodes: Names | None = None) -> pd.DataFrame:
        """Give the main reasons for each node's score, in one row.

        Parameters
        ----------
        nodes
            The nodes to explain. None takes the top 20.

        Returns
        -------
        pandas.DataFrame
            By node: the `seed` and the `layer` to which it owes most, each with its share of the
            score (`seed_share`, `layer_share`); the likeliest `path` from any seed, with its
            `path_layers`; and up to five neighbours that are `shared` with the seeds, where the
            score rewards those. They are missing or empty for a node that is not reached.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("A", "B"), ("B", "C")])
        >>> genes = mw.Multiplex({"ppi": ppi, "pathway": ppi.subgraph(["A", "B"])})
        >>> mw.rwr(genes, "A").explain("C").loc["C", ["seed", "layer", "path", "shared"]].tolist()
        ['A', 'ppi', ('A', 'B', 'C'), ('B',)]
        """
        chosen, why = self._chosen(nodes), self._explanation
        columns: dict[str, object] = {}
        for name, names, shares in (
            ("seed", self._index[self._shares.indices], why.by_seed(chosen, self._n_jobs)),
            ("layer", pd.Index(why.layers), why.by_layer[chosen]),
        ):
            leading = zip(names[shares.argmax(axis=1)], shares.any(axis=1), strict=True)
            columns[name] = [own if is_reached else None for own, is_reached in leading]
            columns[f"{name}_share"] = shares.max(axis=1)
        return pd.DataFrame(columns, self._index[chosen]).assign(**why.connections(chosen))

    def paths(self, node: Hashable) -> pd.DataFrame:
        """Find the likeliest path from each seed to a node.

        Parameters
        ----------
        node
            The node at which the paths end.

        Returns
        -------
        pandas.DataFrame
            A row for each seed that reaches the node, strongest first. The columns are `seed`,
            `probability` (that a trip starts there and takes just this path), `path` (its nodes)
            and `layers` (the layer of each of its edges).

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> ppi = mw.Layer.from_edges([("A", "B")])
        >>> pathway = mw.Layer.from_edges([("B", "C")])
        >>> ranking = mw.rwr(mw.Multiplex({"ppi": ppi, "pathway": pathway}), ["A"])
        >>> ranking.paths("C").loc[0, ["path", "layers"]].tolist()
        [('A', 'B', 'C'), ('ppi', 'pathway')]
        """
        targets = locate_nodes(self._walk.states, node)
        if len(targets) != 1:
            raise InputError(f"paths lead to one node; found {counted(len(targets), 'node')}.")
        return strongest_paths(self._walk, self._explanation.costs, self._shares, targets[0])

    def subnetwork(
        self,
        n: int = 20,
        *,
        candidates: Names | None = None,
        kind: str | None = None,
        connect: bool = False,
    ) -> Network:
        """Cut out the seeds and the best candidates, with the edges among them.

        Parameters
        ----------
        n
            How many of the `top` nodes to take. Those that the walk never reaches are left out.
        candidates, kind
            Take them from these nodes, or from this kind, as `top` does.
        connect
            Also take the nodes on the likeliest path from a seed to each candidate.

        Returns
        -------
        Layer, Multiplex or Heterogeneous
            A graph of the class that was walked, with the node attributes `score`, `rank` and
            `seed`.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
        >>> mw.rwr(chain, ["A"]).subnetwork(2).attributes["seed"].to_dict()
        {'A': True, 'B': False, 'C': False}
        """
        require_count("n", n)
        nodes, ranks, _ = self._best(n, candidates, kind)
        seeds = self._shares.indices
        members = np.union1d(seeds, nodes)
        if connect:
            stops = [stop for node in nodes for stop in self._explanation.routes.to(node)[0]]
            members = np.union1d(members, locate_nodes(self._walk.states, stops))
        columns = {
            "score": self._scores[members],
            "rank": pd.Series(ranks, nodes, dtype="Int64").reindex(members).array,
            "seed": np.isin(members, seeds),
        }
        attributes = pd.DataFrame(columns, self._index[members])
        part = self._network.subgraph(attributes.index)
        if not isinstance(part, Heterogeneous):
            return part.with_attributes(attributes)
        kinds = {name: own.with_attributes(attributes.xs(name)) for name, own in part.items()}
        return Heterogeneous(kinds, part.links)

    def _best(
        self, n: int | None, candidates: Names | None = None, kind: str | None = None
    ) -> Best:
        states = self._walk.states
        nodes = candidate_nodes(states, candidates, kind)
        nodes = without_seeds(states, nodes, self._shares, candidates)
        if n is not None:
            require_count("n", n)
            reached = nodes[self._scores[nodes] > 0]
            if candidates is not None and len(reached) < min(n, len(nodes)):
                lost = self._index[np.setdiff1d(nodes, reached)]
                warn(f"the walk does not reach {counted(len(lost), 'candidate')}: {preview(lost)}.")
            nodes = reached
        return best_first(self._scores, self._index, nodes, n)

    def _chosen(self, nodes: Names | None) -> np.ndarray:
        return self._best(20).nodes if nodes is None else locate_nodes(self._walk.states, nodes)

    def _headline(self) -> str:
        seeds = self._index[self._shares.indices]
        origin = f"{counted(len(seeds), 'seed')} ({preview(seeds, 3)})"
        return f"{counted(len(self._index), 'node')} from {origin}"

    def _overview(self) -> pd.DataFrame:
        return self.top(10)
