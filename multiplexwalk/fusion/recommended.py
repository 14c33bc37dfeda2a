from multiplexwalk.fusion.routes import closed_form
from multiplexwalk.fusion.transition import fusion_walk, weight_vector
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.numerics.sparse import from_dense
from multiplexwalk.graphs.coupling import IdentityCoupling


def fuse(layers, *, restart=0.7, layer_weights=None, n_jobs=None):
    mx = layers if isinstance(layers, Multiplex) else Multiplex(layers)
    w = weight_vector(mx, layer_weights)
    walk = fusion_walk(
        mx, w, stay=None, seed_share=None if isinstance(mx.coupling, IdentityCoupling) else 0.9
    )
    f = closed_form(walk, restart)
    return Layer(
        from_dense((f + f.T) / 2),
        mx.nodes,
        info={"method": "walk", "restart": restart, "layer_weights": dict(zip(mx, w.tolist()))},
    )
