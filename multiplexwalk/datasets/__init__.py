"""Example data: a real cancer cohort, real gene networks on request, and simulations."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
