"""Multiplex networks for biology: build, inspect, walk, fuse and export them."""

import lazy_loader

__version__ = "0.1.0"

# The public names stand in __init__.pyi and load on first use, which keeps the import instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
