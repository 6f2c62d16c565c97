"""What the mesher is asked for: named solids, named faces and cell sizes."""

import math
from dataclasses import dataclass, replace

from geometries.arrays import Floats, Indices, Point
from geometries.cap import Cap
from geometries.files.geometry_file import GeometryFile
from geometries.outline import Outline
from geometries.symmetry import Axial, Flat, Mirror

# The name of the outer faces that have no other.
OUTER = "outer"
# Gmsh takes a curve's parameter of 10⁶ for a failure, so no domain may be that wide.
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
    """A ball; with `floor` the cap of it above that height, with `half` its half towards +y."""

    centre: Point
    radius: float
    floor: float | None = None
    half: bool = False
    sideways: bool = False
    """Gives a cap its poles on the x axis instead of on top. The shape is the same."""


@dataclass(frozen=True)
class Corner:
    """A corner of an outline at (x, r), reached from the one before by a line or an arc about `centre`."""

    x: float
    r: float
    centre: tuple[float, float] | None = None


@dataclass(frozen=True)
class Revolved:
    """A closed outline turned about the x axis, tilted about y (+x goes down) and moved to `origin`.

    In a section the outline itself is the part.
    """

    outline: tuple[Corner, ...]
    origin: Point = (0.0, 0.0, 0.0)
    tilt: float = 0.0


@dataclass(frozen=True)
class Prism:
    """A polygon of (x, z), drawn out along y to both sides."""

    corners: tuple[tuple[float, float], ...]
    half_width: float


@dataclass(frozen=True)
class FileShape:
    """A part of the scene's CAD file, by its place in the inventory. A face can only be a conductor."""

    number: int


@dataclass(frozen=True)
class Cylinder:
    """It is as long as it is wide."""

    centre: Point
    axis: Point
    radius: float


@dataclass(frozen=True)
class Droplet:
    """A ball that is sunk into the scene's other parts, as far as it would be in a flat surface."""

    foot: Point
    normal: Point
    cap: Cap
    lean: float = 0.0
    """How far the ball's poles lean from the normal, which does not change its shape."""


Solid = Box | Ball | Cylinder | Revolved | Prism | FileShape | Outline


@dataclass(frozen=True)
class CadSource:
    file: GeometryFile
    scale: float
    placement: Flat | None = None
    """Of a flat drawing, or of solids of revolution, which are then cut to their sections."""
    weld: float = 0.0
    """Solids that overlap or miss each other by less than this are joined."""


@dataclass(frozen=True)
class CadQuery:
    """Asks for a file's parts."""

    source: CadSource


@dataclass(frozen=True)
class ClearanceQuery(CadQuery):
    """Asks for the distance between each pair of parts, and for their two nearest points."""

    pairs: tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class MirrorQuery(CadQuery):
    """Asks for a plane that reflects each group of parts onto itself, to within `slack`."""

    groups: tuple[tuple[int, ...], ...]
    slack: float


@dataclass(frozen=True)
class MeshQuery:
    """Asks for what a .msh file holds."""

    name: str
    content: bytes
    elements: int
    """How many it declares."""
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
    """The cells come before the facets."""
    groups: list[tuple[int, MeshBlock]]
    """Each block that is in a physical group, after that group's tag."""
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
    """Names the faces that lie inside a flat box. The first match wins, and conductors' walls come first.

    With `imprint`, the box (flat in z) is cut into the model, so that the mesh follows its edges.
    """

    name: str
    low: Point
    high: Point
    imprint: bool = False


@dataclass(frozen=True)
class Refinement:
    """Cells have `size` inside the box, which may be a line or a point, and grow away from it."""

    low: Point
    high: Point
    size: float
    for_shape: bool = False
    """Whether that size holds at any order of the elements, as where a curved surface asks for it."""


@dataclass(frozen=True)
class SizeFactors:
    """How much larger cells can be at the same accuracy, with elements of a higher order."""

    size: float = 1.0
    shape: float = 1.0
    growth: float = 1.0
    largest: float = 1.0


@dataclass(frozen=True)
class SizePoint:
    """The same about a point. Thousands of these cost little more than one."""

    centre: Point
    size: float
    growth: float = math.inf
    """How fast cells grow away from it, if that is slower than in the rest of the scene."""


@dataclass(frozen=True)
class Scene:
    """The first part is the whole domain; where parts overlap, the later one wins."""

    parts: tuple[Part, ...]
    faces: tuple[Face, ...]
    refinements: tuple[Refinement, ...]
    growth: float
    largest: float
    axisymmetric: bool = False
    surface: str = ""
    """The name of the faces that no `Face` names, between the first part and another region."""
    outer: str = OUTER
    size_points: tuple[SizePoint, ...] = ()
    source: CadSource | None = None
    cells_per_turn: float = 0.0
    """Sizes by curvature, for shapes that no refinement describes."""
    mirror: Mirror | None = None
    """With it, only one half of the domain is meshed."""
    mirror_face: str = ""
    drops_first: bool = False
    """Whether what only the first part fills is left out, so that the other parts end the mesh."""

    @property
    def dimension(self) -> int:
        return 2 if self.axisymmetric or (self.source and self.source.placement) else 3

    def scaled(self, factor: float) -> "Scene":
        """The same scene with every cell `factor` times as large."""
        return self.resized(SizeFactors(factor, factor, factor, factor))

    def resized(self, by: SizeFactors) -> "Scene":
        refinements = tuple(replace(r, size=r.size * (by.shape if r.for_shape else by.size)) for r in self.refinements)
        return replace(
            self,
            refinements=refinements,
            size_points=tuple(replace(size_point, size=size_point.size * by.size) for size_point in self.size_points),
            growth=self.growth * by.growth,
            largest=self.largest * by.largest,
            cells_per_turn=self.cells_per_turn / by.shape,
        )


@dataclass(frozen=True)
class RevolutionQuery:
    """Asks for the parts of a section as solids in space. Their seams lie towards the placement's `radial`."""

    scene: Scene
    placement: Axial


Request = Scene | CadQuery | MeshQuery | RevolutionQuery
"""What the mesher can be asked."""


def around(centre: Point, size: float, reach: float = 0.0) -> Refinement:
    """Refine a cube that extends `reach` from `centre`."""
    x, y, z = centre
    return Refinement((x - reach, y - reach, z - reach), (x + reach, y + reach, z + reach), size)


def for_shape(*refinements: Refinement) -> list[Refinement]:
    return [replace(each, for_shape=True) for each in refinements]


def domain_outline(enclosure: float | None, radius: float) -> tuple[Corner, ...]:
    """The air about a body of revolution: a cylinder if it is enclosed, or else a ball of that radius."""
    return tube_outline(-enclosure, enclosure, enclosure) if enclosure else ball_outline(radius)


def plane_outline(enclosure: float | None, radius: float) -> tuple[Corner, ...]:
    """The air about a planar section: a square if it is enclosed, or else a disc of that radius."""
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
