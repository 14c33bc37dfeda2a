"""Whether few samples lie between two subtypes, as they do not between slices of a gradient."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from multiplexwalk.names import is_among
from multiplexwalk.numerics.neighbors.distances import squared_lengths
from multiplexwalk.omics.matrix import FeatureMatrix
from multiplexwalk.subtypes.grouping import Grouping

# Clustering hollows out a slight valley itself. Normal groups 3.3 deviations apart reach this.
_HIGHEST_VALLEY = 2 / 3
_SIGNIFICANT = 0.05


def separation_table(
    tables: Mapping[str, FeatureMatrix], weights: Mapping[str, float], grouping: Grouping
) -> pd.DataFrame:
    """For each pair of subtypes, the samples midway between them beside those at either centre.

    One hump, however skewed or flat, has at least as many in the middle as at its thinner end.
    """
    rows = []
    for first, second in combinations(range(len(grouping.names)), 2):
        places = _places(tables, weights, grouping, first, second)
        near, middle, far = np.histogram(places, [-0.25, 0.25, 0.75, 1.25])[0]
        peak = min(near, far)
        pvalue = special.bdtr(middle, middle + peak, 0.5) if peak else 1.0
        rows.append((*grouping.names[[first, second]], middle / peak if peak else np.inf, pvalue))
    table = pd.DataFrame(rows, columns=["subtype", "other", "valley", "pvalue"])
    return table.assign(
        stands_out=(table["valley"] <= _HIGHEST_VALLEY) & (table["pvalue"] <= _SIGNIFICANT)
    )


def _places(
    tables: Mapping[str, FeatureMatrix],
    weights: Mapping[str, float],
    grouping: Grouping,
    first: int,
    second: int,
) -> np.ndarray:
    """Where the two subtypes' samples lie on the line from one's centre (0) to the other's (1)."""
    pair = grouping.take(np.flatnonzero(np.isin(grouping.codes, (first, second))))
    along, length = np.zeros((2, len(pair.samples)))
    for name, table in tables.items():
        rows, codes = pair.rows_in(table.samples)
        if min((codes == first).sum(), (codes == second).sum()) < 2:
            continue
        points = table.values[rows]
        # A sample must not pull its own centre towards itself.
        start, end = (
            (points[is_in].sum(axis=0) - points * is_in[:, None]) / (is_in.sum() - is_in)[:, None]
            for is_in in (codes == first, codes == second)
        )
        weight = weights.get(name, 1) / table.values.var(axis=0).sum()
        is_present = is_among(pair.samples, table.samples)
        along[is_present] += weight * np.einsum("ij,ij->i", points - start, end - start)
        length[is_present] += weight * squared_lengths(end - start)
    return along[length > 0] / length[length > 0]
