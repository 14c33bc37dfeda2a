"""Drawing part of a large cohort, in a way that does not depend on the order of its rows."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

_FEWEST_PER_GROUP = 10


def shuffled_order(samples: pd.Index) -> np.ndarray:
    """Positions of `samples` in an order that looks random and depends only on their names."""
    return np.argsort(pd.util.hash_array(samples.astype(str).to_numpy(object)), kind="stable")


def draw_samples(samples: pd.Index, size: int, groupings: Iterable[np.ndarray]) -> np.ndarray:
    """Sorted positions of `size` samples, and of a few more where a group would be too small."""
    if len(samples) <= size:
        return np.arange(len(samples))
    order = shuffled_order(samples)
    kept = np.arange(len(order)) < size
    for codes in groupings:
        shuffled = pd.Series(codes[order])
        kept |= shuffled.groupby(shuffled).cumcount().to_numpy() < _FEWEST_PER_GROUP
    return np.sort(order[kept])
