"""The errors that checking and meshing an arrangement can raise."""


class GeometryError(ValueError):
    """The parts do not fit together. The message names the key, the cause and the cure."""


class MeshError(Exception):
    """Gmsh gave no valid mesh of this scene."""


class MesherUnavailableError(MeshError):
    """Gmsh cannot start, is interrupted or does not finish, so another try would not help."""


class MesherTimeoutError(MesherUnavailableError):
    """Gmsh did not finish within its time limit."""
