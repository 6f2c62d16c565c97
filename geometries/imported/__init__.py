"""The user's own geometry: CAD or a mesh."""

import lazy_loader

# These modules are slow to import, so they load only when a case needs them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
