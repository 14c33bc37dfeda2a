"""From a fused network to subtypes, and the evidence for them."""

import lazy_loader

# `mw.survival` is reached through this package, which must stay cheap to import.
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["survival"])
