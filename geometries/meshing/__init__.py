"""Meshing a scene of solids into a tagged mesh of plain arrays, and refining such a mesh."""

import lazy_loader

# Curving needs scikit-fem, which is imported late so that Gmsh can work meanwhile.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
