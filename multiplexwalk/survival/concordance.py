"""Harrell's C-index, in a time that grows little faster than the number of patients."""

import numpy as np

from multiplexwalk.survival.follow_up import FollowUp


def concordance(patients: FollowUp, risks: np.ndarray) -> float:
    """Of the pairs in a stratum whose order of events is known, the share that `risks` gets right.

    A pair with equal risks counts as a half.
    """
    right = pairs = 0.0
    for rows in patients.by_stratum():
        time, events = patients.time[rows], np.flatnonzero(patients.event[rows])
        ranks = np.unique(risks[rows].round(10), return_inverse=True)[1]
        # Events come first among equal times, and a patient censored then has outlived them.
        outliving = events[np.searchsorted(time[events], time[events], "right") - 1] + 1
        for bound in (ranks[events], ranks[events] + 1):
            everyone = np.searchsorted(np.sort(ranks), bound)
            right += (everyone - _lower_among_first(ranks, outliving, bound)).sum() / 2
        pairs += (len(rows) - outliving).sum()
    return float(right / pairs) if pairs else np.nan


def _lower_among_first(ranks: np.ndarray, counts: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For each i, how many of `ranks[:counts[i]]` lie below `bounds[i]`.

    A prefix is made of one sorted block for each binary digit of its length.
    """
    n, found = len(ranks), np.zeros(len(counts), dtype=np.int64)
    for level in range(n.bit_length()):
        keys = np.sort((np.arange(n) >> level) * (n + 1) + ranks)
        block = (counts >> level) - 1
        below = np.searchsorted(keys, block * (n + 1) + bounds) - (block << level)
        found += np.where(block % 2 == 0, below, 0)
    return found
