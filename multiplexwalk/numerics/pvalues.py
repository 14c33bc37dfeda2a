"""False discovery rates for a table in which some tests could not be made."""

import numpy as np
from numpy.typing import ArrayLike


def false_discovery_rates(pvalues: ArrayLike) -> np.ndarray:
    """Benjamini and Hochberg's rates. A gap stays a gap, and does not count as a test."""
    rates = np.array(pvalues, dtype=float)
    # Gaps sort last. SciPy's own function would cost a third of a second to load.
    order = np.argsort(rates)[: np.count_nonzero(~np.isnan(rates))]
    scaled = rates[order] * (len(order) / np.arange(1, len(order) + 1))
    rates[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return rates
