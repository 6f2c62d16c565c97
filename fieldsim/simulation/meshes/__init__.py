"""The meshes of a case: the first one, refined ones, and ones with droplets."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
