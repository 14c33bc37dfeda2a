"""Ways to fuse layers into one network. Each returns a `Layer`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
