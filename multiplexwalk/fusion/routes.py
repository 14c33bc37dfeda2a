"""Two exact ways to the same n x n matrix: where each sample's walks end, in their own layers."""

import numpy as np
from scipy import linalg

from multiplexwalk.fusion.transition import FusionWalk, diagonal
from multiplexwalk.numerics.parallel import spans
from multiplexwalk.numerics.sparse import scale_columns, to_dense

_SEED_BLOCK = 512


def closed_form(walk: FusionWalk, restart: float) -> np.ndarray:
    """Invert each layer alone, and join them by Woodbury's identity: switching has rank n."""
    onward = 1 - restart
    n = walk.shares.shape[1]
    inverses, crossings = [], []
    core = np.eye(n)
    for share, steps, switches in zip(walk.shares, walk.steps, walk.switches, strict=True):
        system = to_dense(steps)
        system *= -onward
        system += (onward * scale_columns(switches, share) + diagonal(np.ones(n))).toarray()
        inverse = linalg.inv(system, check_finite=False)
        crossing = onward * (inverse @ switches)
        core -= share[:, None] * crossing
        inverses.append(inverse)
        crossings.append(crossing)
    core = linalg.inv(core)
    fused = np.zeros((n, n))
    for i, share in enumerate(walk.shares):
        own = diagonal(walk.seed_stays[i]) - scale_columns(walk.seed_switches[i], share)
        block = own @ inverses[i] + (own @ crossings[i] + walk.seed_switches[i]) @ (
            core @ (share[:, None] * inverses[i])
        )
        fused += share[:, None] * block
    return restart * fused
