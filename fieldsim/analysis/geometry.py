"""What can be measured on a specimen before any field is known. Every field on it shares that."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.cut_ends import cut_end_nodes
from fieldsim.analysis.distances import Distances, arcing_path, creepage_path, direct_path
from fieldsim.analysis.leakage import Film, unbroken_film
from fieldsim.analysis.mesh_graph import MeshGraph
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.offset import offset_path
from fieldsim.analysis.paths import Polyline
from fieldsim.analysis.peaks import PeakFinder
from fieldsim.analysis.profile import PathSampler
from fieldsim.analysis.shelter import Shelter
from fieldsim.physics.water import Rainfall
from fieldsim.solver.elements.assembly import metric
from fieldsim.solver.field import Field
from fieldsim.solver.system import BoundaryConditions, System
from geometries.arrays import Mask, marked
from geometries.meshing.mesh import TaggedMesh
from geometries.specimen import CONDUCTORS, EARTHED, Role, Specimen, Terminal


@dataclass(frozen=True, eq=False)
class Gap:
    """Two terminals, and the geometry as they see it: with the first as the live conductor, and the second as earth."""

    live: Terminal
    ground: Terminal
    geometry: "GeometryAnalysis"

    def voltage(self, field: Field) -> complex:
        """Return the voltage across it, at 1 V of the source."""
        return field.potential_of(self.live.name) - field.potential_of(self.ground.name)


class GeometryAnalysis:
    """Each part is made when it is first asked for. Paths are in the mesh's coordinates, from the live end."""

    def __init__(self, specimen: Specimen, order: int = 2) -> None:
        self.specimen, self.order = specimen, order
        self._earlier_track: Polyline | None = None
        self._shelters: dict[Rainfall, Shelter] = {}

    def bisected(self, mesh: TaggedMesh) -> "GeometryAnalysis":
        """Of a finer mesh of the very same shape, on which the paths need not be found again."""
        finer = GeometryAnalysis(replace(self.specimen, mesh=mesh), self.order)
        finer.graph, finer.arcing, finer.creepage, finer.path = self.graph, self.arcing, self.creepage, self.path
        return finer

    def remeshed(self, specimen: Specimen) -> "GeometryAnalysis":
        """Of a new mesh of the same part. Where many paths tie, the features keep the one that was refined."""
        finer = GeometryAnalysis(specimen, self.order)
        if specimen.path is None and specimen.mesh.dimension == self.specimen.mesh.dimension == 3:
            finer._earlier_track = self._earlier_track or self.creepage
        return finer

    @cached_property
    def system(self) -> System:
        s = self.specimen
        centre = self.shortest.at(np.array([self.shortest.length / 2]))[0] if s.centre is None else s.centre
        boundaries = BoundaryConditions(
            live=s.named(Role.LIVE),
            earthed=s.named(*EARTHED),
            floating=s.named(Role.FLOATING),
            films=s.named(Role.WETTABLE),
            # In a plane, charges that did not cancel would raise the potential without end, so no flux leaves.
            open=() if s.mesh.depth else s.named(Role.OPEN),
            centre=(centre[0], 0.0) if s.mesh.dimension == 2 else tuple(centre),
        )
        return System(s.mesh, boundaries, s.symmetry.copies, self.order)

    @cached_property
    def solids(self) -> FacetSurface | None:
        """Their surface, facing the gas."""
        facets = self.specimen.solid_surface
        return FacetSurface(self.specimen.mesh.points, facets) if len(facets) else None

    @cached_property
    def graph(self) -> MeshGraph:
        """A refined mesh keeps the graph of the first mesh, which has the same shape in far fewer cells."""
        return MeshGraph(self.specimen)

    @cached_property
    def gaps(self) -> list[Gap]:
        """Each pair of terminals that can be at different potentials."""
        pairs = [(a, b) for a, b in combinations(self.specimen.terminals, 2) if a.phase != b.phase]
        return [Gap(a, b, self if len(pairs) == 1 else self._between(a, b)) for a, b in pairs]

    def stressed_gaps(self, field: Field) -> dict[Gap, float]:
        """Return the gaps that have a voltage in this field, with its magnitude at 1 V of the source."""
        return {gap: abs(voltage) for gap in self.gaps if (voltage := gap.voltage(field))}

    def _between(self, live: Terminal, ground: Terminal) -> "GeometryAnalysis":
        first, seen = self.graph.specimen, GeometryAnalysis(self.specimen.between(live, ground), self.order)
        seen.graph = self.graph.seen_by(seen.specimen if first is self.specimen else first.between(live, ground))
        seen.system, seen.solids = self.system, self.solids
        return seen

    def shelter(self, rain: Rainfall) -> Shelter:
        if rain not in self._shelters:
            self._shelters = {rain: Shelter(self.graph, rain)}
        return self._shelters[rain]

    @cached_property
    def arcing(self) -> Polyline | None:
        return arcing_path(self.graph)

    @cached_property
    def shortest(self) -> Polyline:
        """The arcing path or, where no gas joins the conductors, the shortest path through any medium."""
        return self.arcing or direct_path(self.graph)

    @cached_property
    def creepage(self) -> Polyline | None:
        return creepage_path(self.specimen, self.solids)

    @cached_property
    def distances(self) -> Distances:
        arcing, creepage = (path.length if path else None for path in (self.arcing, self.creepage))
        return Distances(arcing, creepage, self.film.form_factor if self.film else None)

    @cached_property
    def arcs_to_wall(self) -> bool:
        """Whether the arcing path ends on an earthed enclosure."""
        walls = self.specimen.facets(Role.WALL)
        reach = (
            FacetSurface(self.specimen.mesh.points, walls).nearest(self.shortest.points[-1:]) if len(walls) else None
        )
        return bool(reach and reach.distances[0] < 1e-3 * self.shortest.length)

    @cached_property
    def path(self) -> Polyline:
        """The path of the 21 features: over the surface where there is room for that, and otherwise the shortest."""
        s = self.specimen
        if s.path is not None:
            return Polyline.through(s.path)
        if self.creepage and self.solids:
            track = self.creepage
            if self._earlier_track:
                legs = (s.symmetry.confined(leg) for leg in self._earlier_track.legs())
                track = Polyline.joining([self.solids.nearest(leg).points for leg in legs])
            return offset_path(track, s.path_height, s, self.solids, self.system.locator) or self.shortest
        return self.shortest

    @cached_property
    def sampler(self) -> PathSampler:
        return PathSampler(self.system.locator, self.path, self.specimen.symmetry)

    @cached_property
    def leads(self) -> Mask:
        """The nodes that count for no discharge and no peak: those whose nearest metal is a lead or a cut end.

        A built-in lead counts after all if the arcing path ends on it.
        """
        first, points = self.graph.specimen, self.specimen.mesh.points
        nodes = np.concatenate([first.leads, *(cut_end_nodes(first, np.array(each)) for each in first.cut_ends)])
        if not len(nodes):
            return np.zeros(len(points), bool)
        metal = np.flatnonzero(first.nodes(*CONDUCTORS))
        tree, is_lead = KDTree(first.mesh.points[metal], balanced_tree=False), np.isin(metal, nodes)
        if len(first.leads) and is_lead[tree.query(self.shortest.points[[0, -1]])[1]].any():
            return np.zeros(len(points), bool)
        on_walls = np.flatnonzero(marked(len(points), self.specimen.boundary_facets.nodes))
        found, boundary_facets = (
            marked(len(points), on_walls[is_lead[tree.query(points[on_walls])[1]]]),
            self.specimen.boundary_facets,
        )
        # A solid that lies wholly beside such an end still needs a peak.
        counted = boundary_facets.inside[~found[boundary_facets.nodes].any(axis=1)]
        return found & ~marked(len(points), boundary_facets.nodes[~np.isin(boundary_facets.inside, counted)])

    @cached_property
    def film(self) -> Film | None:
        """A uniform film on all surfaces that join the live conductor to earth, if any do."""
        return unbroken_film(self.specimen, self.order)

    @cached_property
    def exposed_areas(self) -> dict[str, float]:
        """The wettable area [mm²] of each solid that has one, in the whole model, as far as its flat facets give it."""
        mesh, areas = self.specimen.mesh, {}
        for film, solid in self.specimen.solid_under.items():
            centre = np.full((1, mesh.dimension - 1), 1 / mesh.dimension)
            area = float(metric(mesh, mesh.faces[film], centre)[1].sum()) / (mesh.dimension - 1)
            areas[solid] = self.specimen.symmetry.copies * area
        return areas

    def surface_peak_finders(self, part: str) -> list[PeakFinder]:
        """Return one for each region that borders on the surface of a conductor or a solid."""
        s, rows = self.specimen, self.specimen.surface_of(part)
        rows = rows[~self.leads[s.boundary_facets.nodes[rows]].any(axis=1)]
        elsewhere = ~marked(len(s.mesh.points), s.boundary_facets.nodes[rows])
        return [PeakFinder(s, s.names[region], elsewhere) for region in np.unique(s.boundary_facets.inside[rows])]

    @cached_property
    def peak_finders(self) -> dict[str, PeakFinder]:
        return {name: PeakFinder(self.specimen, name, self.leads) for name in self.specimen.mesh.regions}
