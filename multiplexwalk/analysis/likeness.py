"""How alike the layers of a multiplex are, and which of them could be merged."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.analysis.layers import Layers
from multiplexwalk.checks import counted, preview, require_choice
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.graphs.network import require_multiplex
from multiplexwalk.numerics.sparse import divide, relabel, without_diagonal
from multiplexwalk.runtime.batches import run_tasks


@dataclass(frozen=True, repr=False, eq=False)
class Reducibility(Displayed):
    """Which layers could be merged. `reducibility` returns one.

    Attributes
    ----------
    distances
        Layers by layers: the Jensen-Shannon distance, from 0 for equal layers to 1.
    entropies
        Each layer's von Neumann entropy, in bits.
    steps
        By number of layers, from all down to one: the layers that were last `merged`, at what
        `distance`, and the `quality`, which says how well the result is told from one merged layer.
    groups
        The layers at the step of the best quality, as a list of names for each that remains.
    linkage
        The tree of the layers, as `scipy.cluster.hierarchy.dendrogram` takes it.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.reducibility(mw.datasets.simulated_genes().genes)
    <Reducibility: 3 layers, none of which are worth merging>
    """

    distances: pd.DataFrame
    entropies: pd.Series
    steps: pd.DataFrame
    groups: list[list[str]]
    linkage: np.ndarray
    _multiplex: Multiplex = field(kw_only=True)

    @cached_property
    def reduced(self) -> Multiplex:
        """The multiplex with the layers of each group summed, under a name such as "a+b"."""
        multiplex = self._multiplex
        layers = {
            "+".join(map(str, group)): (
                multiplex.select(group).aggregate() if len(group) > 1 else multiplex[group[0]]
            )
            for group in self.groups
        }
        return Multiplex(layers, multiplex.coupling, attributes=multiplex.attributes)

    def _headline(self) -> str:
        layers = counted(len(self.entropies), "layer")
        if len(self.groups) == len(self.entropies):
            return f"{layers}, none of which are worth merging"
        merged = ["+".join(map(str, group)) for group in self.groups if len(group) > 1]
        return f"{layers} reduce to {len(self.groups)}, by merging {preview(merged)}"

    def _overview(self) -> pd.DataFrame:
        return self.steps


def reducibility(
    multiplex: Multiplex, *, weighted: bool = True, n_jobs: int | None = None
) -> Reducibility:
    """Find the layers that repeat one another, and could be merged with little loss.

    Layers are joined by Ward's method on the distance between their spectra. The best step is the
    one whose layers differ most, in entropy, from the sum of all. Each layer's weights are divided
    by their mean, and directions and self-loops are ignored. Above 1,000 nodes the entropies are
    estimated, which moves a distance by about 0.002.

    Parameters
    ----------
    multiplex
        Two or more layers, each with some edges.
    weighted
        Whether the edges' weights count.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    Reducibility
        The `distances` between layers, the `steps` of merging, and the `reduced` multiplex.

    References
    ----------
    De Domenico, Nicosia, Arenas and Latora (2015).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> genes = mw.datasets.simulated_genes().genes
    >>> mw.reducibility(genes.with_layers(again=genes["ppi"])).groups
    [['ppi', 'again'], ['pathway'], ['coexpression']]
    """
    from scipy.cluster.hierarchy import linkage

    links, names = _symmetric_layers(multiplex, weighted), list(multiplex)
    n = len(names)
    entropies, distances = _spectral_distances(links, n_jobs)
    tree = linkage(distances[np.triu_indices(n, 1)], "ward")
    members, remaining = [[number] for number in range(n)], [list(range(n))]
    for first, second in tree[:, :2].astype(int).tolist():
        remaining.append(
            [own for own in remaining[-1] if own not in (first, second)] + [len(members)]
        )
        members.append(sorted(members[first] + members[second]))
    mixtures = [dict.fromkeys(group, 1.0) for group in members[n:]]
    every = np.array([*entropies, *_entropies(links, mixtures, n_jobs)])
    means = np.array([every[groups].mean() for groups in remaining])
    quality = divide(every[-1] - means, np.full(n, every[-1].round(12)))
    steps = pd.DataFrame(
        {
            "merged": [None, *("+".join(str(names[i]) for i in group) for group in members[n:])],
            "distance": [np.nan, *tree[:, 2]],
            "quality": quality,
        },
        pd.RangeIndex(n, 0, -1, name="layers"),
    )
    # Among equally good steps, the one with the fewest layers.
    best = remaining[n - 1 - int(quality.round(9)[::-1].argmax())]
    return Reducibility(
        distances=pd.DataFrame(distances, names, names),
        entropies=pd.Series(entropies, names, name="entropy"),
        steps=steps,
        groups=[[names[i] for i in group] for group in sorted(members[own] for own in best)],
        linkage=tree,
        _multiplex=multiplex,
    )


def layer_similarity(
    multiplex: Multiplex, measure: str = "edges", *, n_jobs: int | None = None
) -> pd.DataFrame:
    """Measure how alike each pair of layers is.

    Parameters
    ----------
    multiplex
        The layers to compare.
    measure
        "edges" or "nodes": of those in either layer, the share that is in both. "degrees":
        Spearman's correlation of the degrees of the nodes that both have. "spectrum": one minus the
        distance of `reducibility`.
    n_jobs
        The number of threads. None takes every core, or what an enclosing call allows.

    Returns
    -------
    pandas.DataFrame
        Layers by layers, with 1 for equal layers.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> ppi, pathway = mw.Layer.from_edges([("A", "B")]), mw.Layer.from_edges([("B", "C")])
    >>> mw.layer_similarity(mw.Multiplex({"ppi": ppi, "pathway": pathway}), "nodes").round(2)
              ppi  pathway
    ppi      1.00     0.33
    pathway  0.33     1.00
    """
    require_multiplex(multiplex)
    require_choice("measure", measure, ("edges", "nodes", "degrees", "spectrum"))
    names = list(multiplex)
    if measure == "edges":
        return multiplex.overlap()
    if measure == "spectrum":
        distances = _spectral_distances(_symmetric_layers(multiplex, True), n_jobs)[1]
        return pd.DataFrame(1 - distances, names, names)
    layers = Layers.of(multiplex, weighted=False)
    is_present = layers.is_present.astype(float)
    if measure == "nodes":
        both, sizes = is_present @ is_present.T, is_present.sum(axis=1)
        return pd.DataFrame(divide(both, np.add.outer(sizes, sizes) - both), names, names)
    links = map(without_diagonal, layers.matrices)
    degrees = np.where(is_present, [own.sum(axis=0) + own.sum(axis=1) for own in links], np.nan)
    return pd.DataFrame(degrees.T, columns=names).corr("spearman")


def _symmetric_layers(multiplex: Multiplex, weighted: bool) -> list[sparse.csr_array]:
    require_multiplex(multiplex)
    if len(multiplex) < 2:
        raise InputError("there is one layer, and so nothing to compare it with.")
    layers = Layers.of(multiplex, weighted=weighted, rescale=True)
    places, links = layers.content_order().argsort(), []
    for name, matrix, directed in zip(multiplex, layers.matrices, layers.directed, strict=True):
        matrix = without_diagonal(matrix.maximum(matrix.T) if directed else matrix)
        if not matrix.nnz:
            raise InputError(f"layer {name!r} has no edge between two nodes. Drop it.")
        links.append(relabel(matrix, places, len(places)))
    return links


def _spectral_distances(
    links: list[sparse.csr_array], n_jobs: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each layer's entropy, and the root of the Jensen-Shannon divergence of each pair."""
    n, shares = len(links), [1 / matrix.sum() for matrix in links]
    groups = [*combinations(range(n), 1), *combinations(range(n), 2)]
    mixtures = [{number: shares[number] for number in group} for group in groups]
    own, mixed = np.split(_entropies(links, mixtures, n_jobs), [n])
    first, second = np.triu_indices(n, 1)
    divergences = np.zeros((n, n))
    divergences[first, second] = (mixed - (own[first] + own[second]) / 2).round(12).clip(0, 1)
    return own, np.sqrt(divergences + divergences.T)


def _entropies(
    links: list[sparse.csr_array], mixtures: list[dict[int, float]], n_jobs: int | None
) -> np.ndarray:
    return np.array(
        list(run_tasks(_entropy_of, links, mixtures, n_jobs=n_jobs, progress="Entropies"))
    )


def _entropy_of(links: list[sparse.csr_array], mixture: dict[int, float]) -> float:
    from multiplexwalk.numerics.structure.entropy import entropy

    parts = [share * links[number] for number, share in mixture.items()]
    return entropy(sum(parts[1:], parts[0]))
