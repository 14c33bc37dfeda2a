"""The probability of each subtype for a sample, from its labelled neighbours in each layer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from multiplexwalk.convert.omics_layers import default_neighbors
from multiplexwalk.names import is_among, name_order
from multiplexwalk.numerics.neighbors.distances import EuclideanSpace
from multiplexwalk.numerics.sparse import Matrix, stack
from multiplexwalk.numerics.top_k import smallest
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import limit_blas, run_threads, spans
from multiplexwalk.subtypes.grouping import Grouping

_INVERSE_PENALTY = 10
_BLOCK_ROWS = 256
# With fewer features than this, a sample's direction says little, and its position is used.
_WIDE = 20


@working("Placing the other samples")
def subtype_probabilities(
    layers: Sequence[tuple[FeatureMatrix, FeatureMatrix]],
    reference: Grouping,
    patients: pd.Index,
    n_jobs: int | None,
) -> np.ndarray:
    """Patients by subtypes, from each layer's training and new values. No layer gives NaN.

    Each set of layers that patients have gets its own model, so that fewer layers earn less trust.
    """
    from sklearn.linear_model import LogisticRegression

    reference = reference.take(name_order(reference.samples))
    k = len(reference.names)
    own, theirs = (np.zeros((len(s), len(layers), k)) for s in (reference.samples, patients))
    has_layer = np.zeros((len(patients), len(layers)), dtype=bool)
    for layer, (training, new) in enumerate(layers):
        rows, codes = reference.rows_in(training.samples)
        if len(rows) > 1 and len(new.samples):
            places = patients.get_indexer(new.samples)
            votes = _votes(training.values[rows], np.eye(k)[codes], new.values, n_jobs)
            own[is_among(reference.samples, training.samples), layer] = votes[: len(rows)]
            theirs[places, layer], has_layer[places, layer] = votes[len(rows) :], True
    chances = np.full((len(patients), k), np.nan)
    patterns, members = np.unique(has_layer, axis=0, return_inverse=True)
    with limit_blas(1):
        for number in np.flatnonzero(patterns.any(axis=1)):
            chosen, pattern = members.ravel() == number, patterns[number]
            # Heavier samples are a lighter penalty, whose own option scikit-learn has renamed.
            weights = np.full(len(own), _INVERSE_PENALTY)
            model = LogisticRegression(solver="lbfgs", max_iter=1000)
            model.fit(_evidence(own[:, pattern]), reference.codes, sample_weight=weights)
            chances[chosen] = model.predict_proba(_evidence(theirs[chosen][:, pattern]))
    return chances


def _evidence(votes: np.ndarray) -> np.ndarray:
    """The layers' summed votes, and each layer's own, which being halved is trusted less easily."""
    return np.hstack([votes.sum(axis=1), votes.reshape(len(votes), -1) / 2])


def _votes(training: Matrix, members: np.ndarray, new: Matrix, n_jobs: int | None) -> np.ndarray:
    """The subtypes' shares of the neighbours, less chance: for each training row, then new row."""
    n = len(members)
    count = default_neighbors(n)
    weights = np.arange(count, 0, -1) / (count * (count + 1) / 2)
    metric = "cosine" if training.shape[1] >= _WIDE else "sqeuclidean"
    among_themselves = EuclideanSpace(training, metric)

    def vote(task: tuple[bool, slice]) -> np.ndarray:
        is_new, rows = task
        if is_new:
            space = EuclideanSpace(stack([training, new[rows]], axis=0), metric)
            distances = space.distances(slice(n, None))[:, :n]
        else:
            distances = among_themselves.distances(rows)
            np.fill_diagonal(distances[:, rows], np.inf)
        return weights @ members[smallest(distances, count)]

    tasks = [(False, rows) for rows in spans(n, _BLOCK_ROWS)]
    tasks += [(True, rows) for rows in spans(new.shape[0], _BLOCK_ROWS)]
    return np.vstack(list(run_threads(vote, tasks, n_jobs=n_jobs))) - members.mean(axis=0)
