"""Cross-validation: how well the walk finds a set's known genes when they are held out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from multiplexwalk.checks import counted, preview, require_choice, require_count
from multiplexwalk.errors import InputError
from multiplexwalk.graphs.network import Network
from multiplexwalk.names import Names, name_rank
from multiplexwalk.ranking.hidden_links import HiddenLinks
from multiplexwalk.ranking.model import PreparedWalk, prepare
from multiplexwalk.ranking.options import ByLayer, KindJump, LayerSwitch, WalkOptions
from multiplexwalk.ranking.ordering import TIE
from multiplexwalk.ranking.recovery import CrossValidation
from multiplexwalk.ranking.seeds import (
    SeedMatrix,
    Seeds,
    SeedSets,
    candidate_nodes,
    one_or_many,
    restart_shares,
)
from multiplexwalk.ranking.states import Kind, States
from multiplexwalk.ranking.structure import degrees
from multiplexwalk.ranking.transition import LinkedKinds, one_way_links
from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.remarks import warn


class _Trial(NamedTuple):
    set_number: int
    fold: int
    held_out: np.ndarray
    seeds: np.ndarray
    weights: np.ndarray


class _Setup(NamedTuple):
    """What every trial needs. `hidden` is None where the tested kind has no links to hide."""

    walk: PreparedWalk
    kind: Kind
    is_candidate: np.ndarray
    hidden: HiddenLinks | None


def cross_validate(
    network: Network,
    gene_sets: Seeds | SeedSets,
    *,
    folds: int | None = None,
    candidates: Names | None = None,
    leave_out_layers: bool = False,
    kind: str | None = None,
    seed: int = 0,
    restart: float = 0.7,
    aggregate: str = "auto",
    transition: str = "supra",
    layer_switch: LayerSwitch = 0.5,
    layer_weights: ByLayer = None,
    layer_restart: ByLayer = None,
    kind_jump: KindJump = 0.5,
    kind_restart: Mapping[str, float] | None = None,
    rescale_layers: bool = True,
    tolerance: float = 1e-10,
    skip_unknown: bool = False,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Hold out each set's genes, walk from the rest, and see how the held-out ones rank.

    Parameters
    ----------
    network
        A `Layer`, a `Multiplex` or a `Heterogeneous` network.
    gene_sets
        A mapping of names to seeds, or the seeds of one set. A set with fewer than two seeds is
        left out, with a warning.
    folds
        The number of random folds in each set. None holds out one gene at a time.
    candidates
        Rank each held-out gene among these alone, such as a patient's genes or a linkage interval.
    leave_out_layers
        Repeat it all without each layer in turn, to see what that layer adds.
    kind
        On a `Heterogeneous` network, the kind that is held out; None is the first. A set's disease
        is its seed of another kind, or else the node that has the set's name. It stays a seed, and
        its links with the held-out genes are hidden. Where a set has no disease, all the links of
        the held-out genes are.
    seed
        Fixes the random folds.
    restart, aggregate, transition, layer_switch, layer_weights, layer_restart, kind_jump
        As in `rwr`.
    kind_restart, rescale_layers, tolerance, skip_unknown, n_jobs
        As in `rwr`.

    Returns
    -------
    CrossValidation
        Each held-out gene's rank, with the recall, AUROC and AUPRC that follow. Its `compare`
        sets them beside those of a ranking by degree.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> chain = mw.Layer.from_edges([("A", "B"), ("B", "C"), ("C", "D")])
    >>> mw.cross_validate(chain, ["A", "B"]).ranks[["node", "rank", "rivals"]]
      node  rank  rivals
    0    A   2.0       2
    1    B   1.0       2
    """
    require_count("seed", seed, minimum=0)
    if folds is not None:
        require_count("folds", folds, minimum=2)
    options = WalkOptions(
        restart,
        aggregate,
        transition,
        layer_switch,
        layer_weights,
        layer_restart,
        kind_jump,
        kind_restart,
        rescale_layers,
        tolerance,
    )
    walk = prepare(network, options, n_jobs)
    states, links = walk.states, one_way_links(network)
    kind = next(iter(states.kinds)) if kind is None else kind
    require_choice("kind", kind, states.kinds)
    tested = states.kinds[kind]
    sets = one_or_many(states, gene_sets, skip_unknown, kind if states.has_kinds else None)
    has_links = any(kind in pair for pair in links)
    if has_links:
        sets = _with_diseases(states, sets, tested)
    trials = _trials(sets, tested, folds, seed)
    shares = restart_shares(states, _stack(trials, states.n_nodes), walk.kind_shares)

    rivals = candidate_nodes(states, candidates, kind)
    if any(
        len(rivals) <= len(own := [*trial.seeds, *trial.held_out]) and np.isin(rivals, own).all()
        for trial in trials
    ):
        raise InputError("every candidate is a gene of the set, which leaves none to rank against.")
    is_candidate = np.isin(np.arange(states.n_nodes), rivals)

    def result(rows: Iterable[tuple[Any, ...]]) -> CrossValidation:
        columns = ["set", "fold", "node", "score", "rank", "rivals", "precision"]
        ranks = pd.DataFrame(rows, columns=columns)
        names = sets.names.to_flat_index()[ranks["set"]]
        return CrossValidation(ranks.assign(set=names, node=tested.ids[ranks["node"]]))

    def validate(walk: PreparedWalk) -> CrossValidation:
        if has_links:
            hidden = HiddenLinks(LinkedKinds(network, states, walk.rules), tested)
            setup = _Setup(replace(walk, job_size=len(trials)), tested, is_candidate, hidden)
        else:
            setup = _Setup(walk.for_many(shares, n_jobs), tested, is_candidate, None)
        tasks = [(trials[batch], shares[batch]) for batch in walk.batches(len(trials))]
        parts = run_tasks(_run_trials, setup, tasks, n_jobs=n_jobs, progress="Cross-validation")
        return result(row for part in parts for row in part)

    # The links would give away which genes have a disease.
    counts = degrees(network, walk.rules.layer_weights, with_links=False)
    baseline = result(
        row for t in trials for row in _held_out_ranks(t, counts, tested, is_candidate)
    )
    without_layers = {
        layer: validate(prepare(network, options._replace(layer_weights=weights), n_jobs))
        for layer, weights in (_without_each_layer(walk) if leave_out_layers else ())
    }
    return CrossValidation(validate(walk).ranks, baseline, without_layers)


def _without_each_layer(walk: PreparedWalk) -> Iterator[tuple[str, ByLayer]]:
    """The others keep their weights. A kind's only layer cannot be left out."""
    kinds = zip(walk.states.kinds.items(), walk.rules.layer_weights, strict=True)
    weights = {name: dict(zip(kind.layers, own, strict=True)) for (name, kind), own in kinds}
    layers = [layer for own in weights.values() for layer in own]
    for kind, own in weights.items():
        used = [layer for layer in own if own[layer]]
        for layer in used if len(used) > 1 else ():
            rest = own | {layer: 0.0}
            name = layer if layers.count(layer) == 1 else f"{kind}:{layer}"
            yield name, (weights | {kind: rest}) if walk.states.has_kinds else rest


def _with_diseases(states: States, sets: SeedMatrix, tested: Kind) -> SeedMatrix:
    """Give a set that has no seed of another kind the nodes that bear its name."""
    weights = sets.weights
    is_bare = np.diff(weights.indptr) == np.diff(weights[:, tested.nodes].indptr)
    is_unmatched = is_bare.copy()
    for kind in states.kinds.values():
        found = kind.ids.get_indexer(sets.names.to_flat_index())
        rows = np.flatnonzero(is_bare & (found >= 0) & (kind is not tested))
        entries = (np.ones(len(rows)), (rows, found[rows] + kind.nodes.start))
        weights = weights + sparse.csr_array(entries, shape=weights.shape)
        is_unmatched[rows] = False
    if is_unmatched.any():
        warn(
            f"no node of another kind stands for the set {preview(sets.names[is_unmatched])}, so "
            f"every link of a held-out {tested.name} is hidden. Name a set after its node to hide "
            "only the link under test."
        )
    return replace(sets, weights=weights)


def _trials(sets: SeedMatrix, tested: Kind, folds: int | None, seed: int) -> list[_Trial]:
    trials, unusable, by_name = [], [], name_rank(tested.ids)
    for number, name in enumerate(sets.names):
        entries = slice(*sets.weights.indptr[number : number + 2])
        seeds, weights = sets.weights.indices[entries], sets.weights.data[entries]
        members = np.flatnonzero((seeds >= tested.nodes.start) & (seeds < tested.nodes.stop))
        if len(seeds) < 2 or len(members) in (0, len(tested.ids)):
            unusable.append(name)
            continue
        members = members[by_name[seeds[members] - tested.nodes.start].argsort()]
        if folds is not None:
            members = np.random.default_rng(seed).permutation(members)
        n_folds = min(folds or len(members), len(members))
        for fold, held in enumerate(np.array_split(members, n_folds), start=1):
            is_kept = np.bincount(held, minlength=len(seeds)) == 0
            trials.append(_Trial(number, fold, seeds[held], seeds[is_kept], weights[is_kept]))
    rule = "A set needs two known seeds, and other nodes to rank them against."
    if not trials:
        raise InputError(f"no set can be cross-validated. {rule}")
    if unusable:
        warn(f"left out {counted(len(unusable), 'set')}: {preview(unusable)}. {rule}")
    return trials


def _stack(trials: list[_Trial], n_nodes: int) -> sparse.csr_array:
    indptr = np.cumsum([0, *(len(trial.seeds) for trial in trials)])
    seeds = np.concatenate([trial.seeds for trial in trials])
    weights = np.concatenate([trial.weights for trial in trials])
    return sparse.csr_array((weights, seeds, indptr), shape=(len(trials), n_nodes))


def _run_trials(
    setup: _Setup, task: tuple[list[_Trial], sparse.csr_array]
) -> list[tuple[Any, ...]]:
    trials, shares = task
    walk = setup.walk
    if setup.hidden is None:
        all_scores = walk.scores(shares)
    else:
        changes = setup.hidden.changes([t.held_out for t in trials], [t.seeds for t in trials])
        all_scores = walk.combine(walk.solve(shares, changes=changes).scores, shares)
    results = zip(trials, all_scores, strict=True)
    return [
        row
        for trial, scores in results
        for row in _held_out_ranks(trial, scores, setup.kind, setup.is_candidate)
    ]


def _held_out_ranks(
    trial: _Trial, scores: np.ndarray, kind: Kind, is_candidate: np.ndarray
) -> Iterator[tuple[Any, ...]]:
    """A rival is a candidate that is not of the set."""
    is_rival = is_candidate.copy()
    is_rival[trial.seeds] = is_rival[trial.held_out] = False
    held, n_rivals = scores[trial.held_out], np.count_nonzero(is_rival)
    for node, score in zip(trial.held_out - kind.nodes.start, held, strict=True):
        better = np.count_nonzero(is_rival & (scores > score * (1 + TIE)))
        as_good = np.count_nonzero(is_rival & (scores >= score * (1 - TIE)))
        hits, rank = np.count_nonzero(held >= score * (1 - TIE)), 1 + (better + as_good) / 2
        yield trial.set_number, trial.fold, node, score, rank, n_rivals, hits / (hits + as_good)
