"""Gene sets that hold a subtype's markers, or lean to one end of its whole ranking."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_choice, require_count
from multiplexwalk.errors import InputError
from multiplexwalk.gene_ids.matching import synonyms, tell_matches
from multiplexwalk.numerics.pvalues import false_discovery_rates
from multiplexwalk.runtime.progress import with_progress
from multiplexwalk.runtime.remarks import warn
from multiplexwalk.subtypes.contrasts import leanings

# The correlation that is assumed between the genes of a set (Wu and Smyth 2012).
_CORRELATION = 0.01
_LEADING_GENES = 10


class _Universe:
    """The measured genes, and the gene sets cut down to them."""

    def __init__(
        self,
        background: Iterable[Hashable],
        gene_sets: Mapping[str, Iterable[Hashable]],
        min_size: int,
    ) -> None:
        keys = _keys(names := list(background))
        is_first = ~keys.duplicated()
        self.genes, self._spellings = keys[is_first], np.fromiter(names, object)[is_first]
        members = [list(genes) for genes in gene_sets.values()]
        codes, distinct = pd.factorize(np.fromiter(chain.from_iterable(members), object))
        columns = np.append(self.locate(distinct), -1)[codes]
        rows = np.repeat(np.arange(len(members)), [len(genes) for genes in members])
        measured = columns >= 0
        membership = sparse.csr_array(
            (np.ones(measured.sum(), bool), (rows[measured], columns[measured])),
            shape=(len(members), len(self.genes)),
        )
        kept = np.flatnonzero(np.diff(membership.indptr) >= min_size)
        self.sets = pd.Index(list(gene_sets))[kept]
        self._membership = membership[kept]

    def locate(self, genes: Iterable[Hashable]) -> np.ndarray:
        """Each gene's position, or -1 if it was not measured."""
        names = list(genes)
        positions = self.genes.get_indexer(_keys(names))
        unknown = [_plain(names[i]) for i in np.flatnonzero(positions < 0)]
        found = synonyms(unknown, [_plain(name) for name in self._spellings] if unknown else [])
        positions[positions < 0] = found
        pairs = zip(unknown, found, strict=True)
        tell_matches({name: self._spellings[at] for name, at in pairs if at >= 0}, "gene")
        return positions

    def test(self, positions: np.ndarray) -> pd.DataFrame:
        """Test every set for holding more of these genes than chance would put in it."""
        from scipy.stats import hypergeom

        chosen = pd.unique(positions)
        chosen = chosen[chosen >= 0]
        hits = self._membership[:, chosen].sorted_indices()
        sizes, overlaps = np.diff(self._membership.indptr), np.diff(hits.indptr)
        # Thousands of sets share a few hundred pairs of size and overlap.
        _, first, same = np.unique(sizes + 1j * overlaps, return_index=True, return_inverse=True)
        pvalues = hypergeom.sf(overlaps[first] - 1, len(self.genes), sizes[first], len(chosen))
        shown = self._spellings[chosen].astype(str)
        found = shown[hits.indices].tolist()
        return pd.DataFrame(
            {
                "gene_set": self.sets,
                "set_size": sizes,
                "markers": len(chosen),
                "overlap": overlaps,
                "fold": overlaps / sizes * len(self.genes) / max(len(chosen), 1),
                "pvalue": pvalues[same],
                "genes": [", ".join(found[a:b]) for a, b in pairwise(hits.indptr.tolist())],
            }
        )

    def test_ranks(self, positions: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
        """Test every set for having higher or lower scores than the other genes."""
        from scipy.special import ndtr

        means = pd.Series(scores).groupby(positions).mean()
        ranks = means.rank().to_numpy()
        order = np.argsort(-ranks, kind="stable")
        members = self._membership[:, means.index[order]].sorted_indices()
        sizes, n = np.diff(members.indptr), len(ranks)
        pairs = np.where(sizes % n, sizes * (n - sizes), np.nan)
        wins = members @ ranks[order] - sizes * (sizes + 1) / 2
        angles = np.arcsin([1, 0.5, _CORRELATION / 2, (_CORRELATION + 1) / 2])
        others, mates = n - sizes - 1, sizes - 1
        variance = pairs * (
            angles[0] + angles[1] * others + mates * (angles[2] * others + angles[3])
        )
        variance *= ranks.var() / (n**2 - 1 or 1) * 12 / (2 * np.pi)  # ties narrow the ranks
        is_up, names = wins >= pairs / 2, self._spellings[means.index[order]].astype(str)
        leading = [
            ", ".join(names[members.indices[a:b][:: 1 if up else -1][:_LEADING_GENES]])
            for (a, b), up in zip(pairwise(members.indptr), is_up, strict=True)
        ]
        z = (abs(wins - pairs / 2) - 0.5).clip(0) / np.sqrt(np.maximum(variance, 1e-300))
        columns = {
            "direction": np.where(is_up, "up", "down"),
            "gene_set": self.sets,
            "set_size": sizes,
        }
        return pd.DataFrame(
            columns | {"auc": wins / pairs, "pvalue": 2 * ndtr(-z), "genes": leading}
        )


def enrich(
    markers: pd.DataFrame | pd.Series | Iterable[Hashable],
    gene_sets: Mapping[str, Iterable[Hashable]],
    *,
    method: str = "markers",
    background: Iterable[Hashable] | None = None,
    n_top: int | None = None,
    min_size: int = 3,
) -> pd.DataFrame:
    """Find the gene sets that are high, or low, in each subtype.

    Names match in any case, and `TP53|7157` is TP53. Human genes also match under the other
    ids that `gene_symbols` knows, with a warning that lists them.

    Parameters
    ----------
    markers
        The whole result of `differential` or `rank_features`, in which each layer of genes is its
        own background; a list of genes; or, for "ranks", a Series of scores by gene.
    gene_sets
        Lists of genes by name, as `read_gene_sets` gives.
    method
        "markers" tests each subtype's best high ("up") and low ("down") features by the
        hypergeometric test. "ranks" needs no cut-off: a rank-sum test sets the genes of a set
        against all others, which finds a small shift of many.
    background
        All the measured genes. A list of markers needs it, and a table takes none.
    n_top
        The most markers of each subtype, layer and direction, and at most a quarter of the layer.
        None is 200.
    min_size
        Sets with fewer measured genes than this are not tested.

    Returns
    -------
    pandas.DataFrame
        The sets that hold a marker, best first. The columns are `gene_set`, `set_size` (its
        measured genes), the number of `markers`, their `overlap` with the set, its `fold` over
        chance, `pvalue`, `fdr` and the shared `genes`. For a table, `layer`, `subtype` and
        `direction` come first. `fdr` is over all the tests made, for every set and list of markers.
        Under "ranks", `auc` is the chance that a gene of the set scores above one outside it, and
        `genes` are its ten leading ones.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> mw.enrich(["A", "B"], {"early": ["A", "B", "C"]}, background=list("ABCDEFGH"))
      gene_set  set_size  markers  overlap      fold    pvalue       fdr genes
    0    early         3        2        2  2.666667  0.107143  0.107143  A, B
    """
    require_count("min_size", min_size)
    if not isinstance(gene_sets, Mapping) or any(isinstance(s, str) for s in gene_sets.values()):
        raise InputError("gene_sets must map each name to a list of genes; see read_gene_sets.")
    require_choice("method", method, ("markers", "ranks"))
    if method == "ranks":
        if background is not None or n_top is not None:
            raise InputError("'ranks' uses every gene. Leave out background and n_top.")
        return _enrich_ranks(markers, gene_sets, min_size)
    if isinstance(markers, pd.DataFrame):
        if background is not None:
            raise InputError("a table of ranked features is its own background; leave that out.")
        require_count("n_top", n_top := 200 if n_top is None else n_top)
        return _enrich_ranking(markers, gene_sets, n_top, min_size)
    if n_top is not None:
        raise InputError(
            "n_top picks markers from a table of ranked features; a list is used whole."
        )
    if background is None or isinstance(markers, str) or isinstance(background, str):
        raise InputError("give a list of markers, and a list of all measured genes as background.")
    genes, universe = list(markers), _Universe(background, gene_sets, min_size)
    if universe.sets.empty:
        raise _no_match(universe.genes, gene_sets, min_size)
    positions = universe.locate(genes)
    unknown = [gene for gene, at in zip(genes, positions, strict=True) if at < 0]
    if len(unknown) == len(genes):
        raise InputError(f"no marker is in the background; found {preview(genes) or 'none'}.")
    if unknown:
        warn(
            f"left out {counted(len(unknown), 'marker')} not in the background: {preview(unknown)}."
        )
    return _best_first(universe.test(positions))


def _enrich_ranking(
    ranking: pd.DataFrame, gene_sets: Mapping[str, Iterable[Hashable]], n_top: int, min_size: int
) -> pd.DataFrame:
    tables: dict[tuple[Any, ...], pd.DataFrame] = {}
    for layer, subtype, universe, own in _subtypes_of_genes(ranking, gene_sets, min_size):
        count, rows = min(n_top, -(-len(universe.genes) // 4)), own[own["is_marker"]]
        for direction, sign in (("up", 1), ("down", -1)):
            scores = sign * rows["score"]
            if len(best := scores[scores > 0].nlargest(count)):
                positions = rows["position"][best.index].to_numpy()
                tables[layer, subtype, direction] = universe.test(positions)
    if not tables:
        raise InputError("no feature marks a subtype. Test the whole ranking, with method='ranks'.")
    names = ["layer", "subtype", "direction"]
    return _best_first(pd.concat(tables, names=names).reset_index(names))


def _enrich_ranks(
    scores: object, gene_sets: Mapping[str, Iterable[Hashable]], min_size: int
) -> pd.DataFrame:
    if isinstance(scores, pd.Series) and pd.api.types.is_numeric_dtype(scores):
        known: pd.Series = scores.dropna()
        universe = _Universe(known.index, gene_sets, min_size)
        if universe.sets.empty:
            raise _no_match(universe.genes, gene_sets, min_size)
        return _best_first(universe.test_ranks(universe.locate(known.index), known.to_numpy(float)))
    if not isinstance(scores, pd.DataFrame):
        raise InputError("'ranks' needs the result of differential, or a Series of scores by gene.")
    tables = {
        (layer, subtype): universe.test_ranks(rows["position"].to_numpy(), rows["score"].to_numpy())
        for layer, subtype, universe, rows in _subtypes_of_genes(scores, gene_sets, min_size)
    }
    names = ["layer", "subtype"]
    return _best_first(pd.concat(tables, names=names).reset_index(names))


def _subtypes_of_genes(
    table: pd.DataFrame, gene_sets: Mapping[str, Iterable[Hashable]], min_size: int
) -> Iterator[tuple[Hashable, Hashable, _Universe, pd.DataFrame]]:
    """Each subtype in each layer that the sets speak of: its `leanings`, with genes' `position`."""
    layers = leanings(table).groupby("layer", sort=False, observed=True)
    parts = []
    for layer, own in with_progress(layers, "Matching genes", layers.ngroups):
        codes, features = pd.factorize(own["feature"])
        universe = _Universe(features, gene_sets, min_size)
        if not universe.sets.empty:
            placed = own.assign(position=universe.locate(features)[codes])
            by_subtype = placed.groupby("subtype", observed=True)
            parts += [(layer, subtype, universe, rows) for subtype, rows in by_subtype]
    if not parts:
        raise _no_match(table["feature"], gene_sets, min_size)
    return with_progress(parts, "Gene sets")


def _best_first(tests: pd.DataFrame) -> pd.DataFrame:
    tests.insert(tests.shape[1] - 1, "fdr", false_discovery_rates(tests["pvalue"]))
    is_shown = tests["overlap"] > 0 if "overlap" in tests else tests["pvalue"].notna()
    return tests[is_shown].sort_values(["pvalue", "gene_set"], ignore_index=True)


def _no_match(
    measured: Iterable[Hashable], gene_sets: Mapping[str, Iterable[Hashable]], min_size: int
) -> InputError:
    members = preview(next(iter(gene_sets.values()), []), 3) or "nothing"
    return InputError(
        f"no gene set has {counted(min_size, 'measured gene')}: the sets name {members}, and the "
        f"data name {preview(list(measured)[:3]) or 'nothing'}. Use sets with the same kind of id."
    )


def _keys(genes: Iterable[Hashable]) -> pd.Index:
    return pd.Index([_plain(gene).upper() for gene in genes], dtype=object)


def _plain(gene: Hashable) -> str:
    """A name without TCGA's suffix. TCGA writes `?|1234` for a nameless gene."""
    text = str(gene).strip()
    return text if text.startswith("?") else text.partition("|")[0]
