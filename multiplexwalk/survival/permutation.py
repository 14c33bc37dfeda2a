"""The log-rank statistic under shuffled groups, for thousands of shuffles at once."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from multiplexwalk.runtime.batches import run_tasks
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.threads import spans

# This many shuffles as extreme as the data put a p-value within a tenth of itself, 19 times in 20.
_ENOUGH_HITS = 400
_FIRST_BATCH = 1_000
_BATCH = 11_000


class Urn(NamedTuple):
    """A stratum: the `sizes` of its groups, and arrays over its patients in order of time.

    `deaths` and `weights` stand on the first patient of each event time, and are 0 elsewhere.
    """

    sizes: np.ndarray
    event: np.ndarray
    deaths: np.ndarray
    weights: np.ndarray


class NullModel(NamedTuple):
    """All that the shuffles depend on. Groups are shuffled within each of the `urns`."""

    urns: list[Urn]
    statistic: float
    seed: int


def count_hits(null: NullModel, limit: int, n_jobs: int | None) -> tuple[int, int]:
    """Shuffle until the p-value is tight or `limit` is reached. Return the hits and the draws."""
    draws = min(_FIRST_BATCH, limit)
    with working("Permutations"):
        hits = _batch_hits(null, (0, draws))
    while hits < _ENOUGH_HITS and draws < limit:
        wanted = int(1.1 * (_ENOUGH_HITS - hits) * draws / (hits + 1))
        more = min(max(wanted, _FIRST_BATCH), limit - draws)
        batches = [(draws + span.start, span.stop - span.start) for span in spans(more, _BATCH)]
        hits += sum(run_tasks(_batch_hits, null, batches, n_jobs=n_jobs, progress="Permutations"))
        draws += more
    return hits, draws


def _batch_hits(null: NullModel, batch: tuple[int, int]) -> int:
    first, size = batch
    rng, n_rows = np.random.default_rng([null.seed, first]), len(null.urns[0].sizes) - 1
    excess, covariance = (
        np.zeros((n_rows, size), np.float32),
        np.zeros((n_rows, n_rows, size), np.float32),
    )
    for urn in null.urns:
        _deal(urn, rng, excess, covariance)
    statistics = _quadratic_forms(covariance, excess)
    # Shuffles run in single precision, and a tie with the data must count as a hit.
    return int(np.count_nonzero(statistics >= null.statistic * (1 - 1e-4) - 1e-6))


def _deal(urn: Urn, rng: np.random.Generator, excess: np.ndarray, covariance: np.ndarray) -> None:
    """Deal the groups out to the patients from an urn, whose contents are then the risk set.

    The statistic is the same for any basis of the groups, so row j stands for groups 0 to j
    together: one comparison then deals a patient, and a covariance is s_i (1 - s_j) for i <= j.
    Each draw's `excess` of events, and the lower triangle of its `covariance`, are added to.
    """
    n_patients, (n_rows, n_draws) = len(urn.event), excess.shape
    at_risk = np.repeat(np.cumsum(urn.sizes[:-1], dtype=np.float32)[:, None], n_draws, axis=1)
    last_event = int(np.flatnonzero(urn.event)[-1])
    steps = zip(urn.event.tolist(), urn.deaths.tolist(), urn.weights.tolist(), strict=True)
    for patient, (event, deaths, weight) in enumerate(islice(steps, last_event + 1)):
        n_left = n_patients - patient
        if deaths:
            shares = at_risk / n_left
            excess -= deaths * shares
            others = weight - weight * shares
            for row in range(n_rows):
                covariance[row, : row + 1] += others[row] * shares[: row + 1]
        dealt = (rng.random(n_draws, np.float32) * n_left < at_risk).astype(np.float32)
        at_risk -= dealt
        if event:
            excess += dealt


def _quadratic_forms(lower: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """uᵀ V⁺ u for each draw, by elimination on V's lower triangle. Overwrites both."""
    total = np.zeros(vectors.shape[1])
    for row in range(len(vectors)):
        pivot, below = lower[row, row], lower[row + 1 :, row]
        # A pivot vanishes when a shuffle leaves a group with nobody at risk at any event.
        inverse = np.divide(1, pivot, out=np.zeros_like(pivot), where=pivot > 1e-6)
        total += vectors[row] ** 2 * inverse
        vectors[row + 1 :] -= below * (vectors[row] * inverse)
        lower[row + 1 :, row + 1 :] -= below[:, None] * (below * inverse)
    return total
