"""The communities of nodes whose copies stay together, which pools the evidence of all layers.

Summed modularity cannot tell groups that one layer joins and another parts from a single group:
if one splits the nodes AB|CD and another AC|BD, either split ties with A|B|C|D, and chance decides.
Two finer partitions are therefore tried beside the optimum.
"""

import numpy as np
from scipy import sparse

from multiplexwalk.numerics.partitions import number_by_size
from multiplexwalk.numerics.sparse import entry_rows, indicators
from multiplexwalk.numerics.structure.modularity import Modularity, best_partition
from multiplexwalk.numerics.top_k import strongest
from multiplexwalk.runtime.progress import with_progress

# The first is sought at this multiple of the resolution, and must have this many times the
# effective number of communities.
_FINER = 1.25
# Chance alone moves the modularity of m edges by up to this much over the root of m.
_SAMPLING_ERROR = 1.5
# The second crosses the layers' own partitions. It must be this much finer than each of them, and
# reach this share of the optimum, which in sparse layers gains by fitting their noise.
_CROSSED, _OF_OPTIMUM = 1.5, 0.6


def pooled_partition(
    layers: list[sparse.csr_array],
    directed: list[bool],
    resolution: float,
    seed: int,
    n_jobs: int | None,
) -> np.ndarray:
    def best(chosen: slice, factor: float = 1) -> np.ndarray:
        own = Modularity.of_layers(layers[chosen], directed[chosen], factor * resolution)
        return best_partition(own, seed, n_jobs=n_jobs)

    labels = best(slice(None))
    linked = [number for number, matrix in enumerate(layers) if matrix.nnz]
    if len(linked) == 1:
        return labels
    modularity = Modularity.of_layers(layers, directed, resolution)
    optimum = modularity.of(labels)
    searches = (best(slice(number, number + 1)) for number in linked)
    apart = list(with_progress(searches, "Layers", len(linked)))
    crossed = _crossed(apart, modularity)
    is_finer = _effective_number(crossed) >= _CROSSED * max(map(_effective_number, apart))
    if is_finer and modularity.of(crossed) >= _OF_OPTIMUM * optimum:
        return crossed
    finer = best(slice(None), _FINER)
    is_tied = modularity.of(finer) >= optimum - _SAMPLING_ERROR / (modularity.links.nnz / 2) ** 0.5
    is_finer = _effective_number(finer) >= _FINER * _effective_number(labels)
    return finer if is_tied and is_finer else labels


def _crossed(partitions: list[np.ndarray], modularity: Modularity) -> np.ndarray:
    """Nodes that are together in every partition. Strays join the group that pulls them most."""
    cells = partitions[0]
    for other in partitions[1:]:
        cells = number_by_size(cells * (other.max() + 1) + other)
    sizes = np.bincount(cells)
    is_large = sizes >= sizes[0] / 4
    strays = np.flatnonzero(~is_large[cells])
    pulls = modularity.links[strays] @ indicators(cells, len(sizes))[: is_large.sum()].T
    chosen = strongest(pulls.sorted_indices(), 1)
    cells[strays[entry_rows(chosen)]] = chosen.indices
    return cells


def _effective_number(labels: np.ndarray) -> float:
    return len(labels) ** 2 / np.square(np.bincount(labels)).sum()
