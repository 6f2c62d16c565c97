"""The requests that the mesher accepts: scenes of named solids, faces and cell sizes, and queries about files."""

import math
from dataclasses import dataclass, replace

from geometries.arrays import Floats, Indices, Point
from geometries.cap import Cap
from geometries.files.geometry_file import GeometryFile
from geometries.outline import Outline
from geometries.symmetry import Axial, Flat, Mirror

# The name of the outer faces that have no other.
OUTER = "outer"
# The largest radius of a domain [mm]. Gmsh treats a curve parameter of 10⁶ as a failure.
MAX_RADIUS = 4.5e5
# How many cells go round a circle of a section, at normal accuracy.
SECTION_CELLS_PER_TURN = 48


@dataclass(frozen=True)
class Box:
    low: Point
    high: Point
    edge_radius: float = 0.0


@dataclass(frozen=True)
class Ball:
    """A ball. With `floor` it is only the cap above that z, and with `half` only the half towards +y."""

    centre: Point
    radius: float
    floor: float | None = None
    half: bool = False
    sideways: bool = False
    """Whether a cap has its poles on the x axis instead of on top. The shape is the same."""


@dataclass(frozen=True)
class Corner:
    """A corner of an outline at (x, r), reached from the one before by a line or an arc about `centre`."""

    x: float
    r: float
    centre: tuple[float, float] | None = None


@dataclass(frozen=True)
class Revolved:
    """A closed outline, revolved about the x axis, tilted about y (+x goes down) and moved to `origin`.

    In a 2D scene the outline itself is the part.
    """

    outline: tuple[Corner, ...]
    origin: Point = (0.0, 0.0, 0.0)
    tilt: float = 0.0


@dataclass(frozen=True)
class Prism:
    """A polygon of points (x, z), extruded along y by `half_width` to both sides."""

    corners: tuple[tuple[float, float], ...]
    half_width: float


@dataclass(frozen=True)
class FileShape:
    """A part of the scene's CAD file, given by its position in the inventory. A face can only be a conductor."""

    number: int


@dataclass(frozen=True)
class Cylinder:
    """A cylinder whose length equals its diameter."""

    centre: Point
    axis: Point
    radius: float


@dataclass(frozen=True)
class Droplet:
    """A ball that is sunk into the scene's other parts, as deep as `cap` would be in a flat surface."""

    base: Point
    normal: Point
    cap: Cap
    lean: float = 0.0
    """The tangent of the angle between the ball's poles and the normal. It does not change the shape."""


Solid = Box | Ball | Cylinder | Revolved | Prism | FileShape | Outline


@dataclass(frozen=True)
class CadSource:
    """A CAD file, and how to import it."""

    file: GeometryFile
    scale: float
    placement: Flat | None = None
    """The symmetry of a flat drawing, or of solids of revolution, which are then cut to their sections."""
    weld: float = 0.0
    """Solids that overlap or miss each other by less than this [mm] are joined."""


@dataclass(frozen=True)
class CadQuery:
    """A request for the inventory of a file's parts."""

    source: CadSource


@dataclass(frozen=True)
class ClearanceQuery(CadQuery):
    """A request for the distance between each pair of parts, and for their two nearest points."""

    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class MirrorQuery(CadQuery):
    """A request for a plane that reflects each group of parts onto itself, to within `slack` [mm]."""

    groups: tuple[tuple[int, ...], ...]
    slack: float


@dataclass(frozen=True)
class MeshQuery:
    """A request for the content of a .msh file."""

    name: str
    content: bytes
    elements: int
    """The number of elements that the file declares."""
    tags_by_element: bool
    """Whether each element names its own physical group, as in format 2."""


@dataclass(frozen=True, eq=False)
class MeshBlock:
    """The simplices of one entity of a .msh file."""

    dimension: int
    entity: int
    physical: tuple[int, ...]
    """The tags of the entity's physical groups, with their signs."""
    numbers: Indices
    """The file's own number for each simplex."""
    nodes: Indices
    """Rows in `MeshContent.points`: the corners, and for curved cells also the mid-nodes."""


@dataclass(frozen=True, eq=False)
class MeshContent:
    points: Floats
    entities: list[MeshBlock]
    """The blocks of cells, followed by the blocks of facets."""
    groups: list[tuple[int, MeshBlock]]
    """The pairs of a physical group's tag and a block in that group."""
    node_dimensions: Indices | None = None
    """The dimension of the entity that each node lies on, if the file states it."""


@dataclass(frozen=True)
class Part:
    """The union of some solids: a region of the mesh or, for a conductor, a hole with a named wall."""

    name: str
    solids: tuple[Solid, ...] = ()
    conductor: bool = False
    droplets: tuple[Droplet, ...] = ()


@dataclass(frozen=True)
class Face:
    """A name for the faces that lie inside a flat box. The first match wins, but conductors keep their own faces.

    With `imprint`, the box (flat in z) is cut into the model, so that the mesh follows its edges.
    """

    name: str
    low: Point
    high: Point
    imprint: bool = False


@dataclass(frozen=True)
class Refinement:
    """A box, line or point in which cells have `size` [mm]. They grow with the distance from it."""

    low: Point
    high: Point
    size: float
    for_shape: bool = False
    """Whether the size serves to follow a curved surface, so that it hardly grows with the order of the elements."""


@dataclass(frozen=True)
class SizeFactors:
    """Factors on a scene's sizes: its plain refinements, those `for_shape`, its `growth` and its `largest` size."""

    size: float = 1.0
    shape: float = 1.0
    growth: float = 1.0
    largest: float = 1.0


@dataclass(frozen=True)
class SizePoint:
    """A point at which cells have `size` [mm]. Unlike refinements, thousands of these cost little more than one."""

    centre: Point
    size: float
    growth: float = math.inf
    """How fast cells grow away from it, if that is slower than in the rest of the scene."""


@dataclass(frozen=True)
class Scene:
    """A geometry to mesh. The first part is the whole domain, and where parts overlap, the later one wins."""

    parts: tuple[Part, ...]
    faces: tuple[Face, ...]
    refinements: tuple[Refinement, ...]
    growth: float
    """How much the cell size grows per mm of distance from a refinement, up to the size `largest`."""
    largest: float
    axisymmetric: bool = False
    surface: str = ""
    """The name of the faces that no `Face` names, between the first part and another region."""
    outer: str = OUTER
    size_points: tuple[SizePoint, ...] = ()
    source: CadSource | None = None
    cells_per_turn: float = 0.0
    """How many cells go round a full circle of a curved surface. With 0, curvature sets no sizes."""
    mirror: Mirror | None = None
    """A mirror plane, if only the half on one side of it is to be meshed."""
    mirror_face: str = ""
    omits_domain: bool = False
    """Whether the space that only the first part fills is left out, so that the mesh ends at the other parts."""

    @property
    def dimension(self) -> int:
        return 2 if self.axisymmetric or (self.source and self.source.placement) else 3

    def scaled(self, factor: float) -> "Scene":
        """Return the scene with every cell `factor` times as large."""
        return self.resized(SizeFactors(factor, factor, factor, factor))

    def resized(self, by: SizeFactors) -> "Scene":
        refinements = tuple(replace(r, size=r.size * (by.shape if r.for_shape else by.size)) for r in self.refinements)
        return replace(
            self,
            refinements=refinements,
            size_points=tuple(replace(point, size=point.size * by.size) for point in self.size_points),
            growth=self.growth * by.growth,
            largest=self.largest * by.largest,
            cells_per_turn=self.cells_per_turn / by.shape,
        )


@dataclass(frozen=True)
class RevolutionQuery:
    """A request to revolve the parts of a section into solids. Their seams lie towards the placement's `radial`."""

    scene: Scene
    placement: Axial


Request = Scene | CadQuery | MeshQuery | RevolutionQuery


def around(centre: Point, size: float, reach: float = 0.0) -> Refinement:
    """Return the refinement of a cube that extends `reach` [mm] from `centre`."""
    x, y, z = centre
    return Refinement((x - reach, y - reach, z - reach), (x + reach, y + reach, z + reach), size)


def for_shape(*refinements: Refinement) -> list[Refinement]:
    return [replace(each, for_shape=True) for each in refinements]


def domain_outline(enclosure: float | None, radius: float) -> tuple[Corner, ...]:
    """Return the air round a body of revolution: a cylinder if it is enclosed, or else a ball of that radius."""
    return tube_outline(-enclosure, enclosure, enclosure) if enclosure else ball_outline(radius)


def plane_outline(enclosure: float | None, radius: float) -> tuple[Corner, ...]:
    """Return the air round a planar section: a square if it is enclosed, or else a disc of that radius."""
    if enclosure:
        return tuple(Corner(x * enclosure, y * enclosure) for x, y in ((1, -1), (1, 1), (-1, 1), (-1, -1)))
    return tuple(Corner(x * radius, y * radius, (0.0, 0.0)) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1)))


def ball_outline(radius: float, x: float = 0.0) -> tuple[Corner, ...]:
    centre = (x, 0.0)
    return Corner(x + radius, 0), Corner(x, radius, centre), Corner(x - radius, 0, centre)


def tube_outline(start: float, end: float, radius: float) -> tuple[Corner, ...]:
    return Corner(end, 0), Corner(end, radius), Corner(start, radius), Corner(start, 0)


def mirrored(outline: tuple[Corner, ...]) -> tuple[Corner, ...]:
    return tuple(Corner(-c.x, c.r, c.centre and (-c.centre[0], c.centre[1])) for c in outline)
