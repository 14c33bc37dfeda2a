from typing import NamedTuple
from multiplexwalk.fusion.recommended import fuse
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex

METHODS = ("walk",)


class Fusion(NamedTuple):
    multiplex: Multiplex
    fused: Layer


def run(
    tables,
    method="walk",
    *,
    complete_cases=False,
    layer_weights=None,
    n_neighbors=None,
    restart=None,
    n_jobs=None,
):
    mx = Multiplex.from_features(tables, complete_cases=complete_cases)
    return Fusion(mx, fuse(mx, layer_weights=layer_weights))
