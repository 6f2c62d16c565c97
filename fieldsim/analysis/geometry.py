"""What can be measured on a specimen before any field is known. Every field on it shares that."""

import weakref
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
from fieldsim.solver.elements.assembly import facet_areas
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
        """Return the voltage across the gap, at 1 V of the source."""
        return field.potential_of(self.live.name) - field.potential_of(self.ground.name)


class GeometryAnalysis:
    """The paths, distances and matrices of a specimen, each computed on first use.

    Paths are in the mesh's coordinates, and start at the live end.
    """

    def __init__(self, specimen: Specimen, order: int = 2) -> None:
        self.specimen, self.order = specimen, order
        self._earlier_track: Polyline | None = None
        self._shelters: dict[Rainfall, Shelter] = {}

    def bisected(self, mesh: TaggedMesh) -> "GeometryAnalysis":
        """Return the analysis of a bisected mesh. It has exactly the same shape, so it keeps the paths."""
        finer = GeometryAnalysis(replace(self.specimen, mesh=mesh), self.order)
        finer.graph, finer.arcing, finer.creepage, finer.path = self.graph, self.arcing, self.creepage, self.path
        return finer

    def remeshed(self, specimen: Specimen) -> "GeometryAnalysis":
        """Return the analysis of a new mesh of the part. Where paths tie, the features keep the refined one."""
        finer = GeometryAnalysis(specimen, self.order)
        if specimen.path is None and specimen.mesh.dimension == self.specimen.mesh.dimension == 3:
            finer._earlier_track = self._earlier_track or self.creepage
        return finer

    @cached_property
    def system(self) -> System:
        specimen, mesh, centre = self.specimen, self.specimen.mesh, self.specimen.centre
        if centre is None:
            centre = self.shortest.at(np.array([self.shortest.length / 2]))[0]
        boundaries = BoundaryConditions(
            live=specimen.named(Role.LIVE),
            earthed=specimen.named(*EARTHED),
            floating=specimen.named(Role.FLOATING),
            films=specimen.named(Role.WETTABLE),
            # In a plane, charges that did not cancel would raise the potential without end, so no flux leaves.
            open=() if mesh.depth else specimen.named(Role.OPEN),
            centre=(centre[0], 0.0) if mesh.dimension == 2 else tuple(centre),
        )
        return System(mesh, boundaries, specimen.symmetry.copies, self.order)

    @cached_property
    def solids(self) -> FacetSurface | None:
        """The surface of the solids, facing the gas, or None if there is none."""
        facets = self.specimen.solid_surface
        return FacetSurface(self.specimen.mesh.points, facets) if len(facets) else None

    @cached_property
    def graph(self) -> MeshGraph:
        """The graph for path searches. A bisected mesh keeps the first mesh's, which has far fewer cells."""
        return MeshGraph(self.specimen)

    @cached_property
    def gaps(self) -> list[Gap]:
        """Each pair of terminals that can be at different potentials."""
        pairs = [(a, b) for a, b in combinations(self.specimen.terminals, 2) if a.phase != b.phase]
        # A strong reference back to this object would keep its mesh in memory until the garbage collector runs.
        return [Gap(a, b, weakref.proxy(self) if len(pairs) == 1 else self._between(a, b)) for a, b in pairs]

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
        if not len(walls := self.specimen.facets(Role.WALL)):
            return False
        found = FacetSurface(self.specimen.mesh.points, walls).nearest(self.shortest.points[-1:])
        return bool(found.distances[0] < 1e-3 * self.shortest.length)

    @cached_property
    def path(self) -> Polyline:
        """The path of the 21 features: over the surface where there is room for that, and otherwise the shortest."""
        specimen = self.specimen
        if specimen.path is not None:
            return Polyline.through(specimen.path)
        if not (self.creepage and self.solids):
            return self.shortest
        track = self.creepage
        if self._earlier_track:
            legs = (specimen.symmetry.confined(leg) for leg in self._earlier_track.legs())
            track = Polyline.joining([self.solids.nearest(leg).points for leg in legs])
        return offset_path(track, specimen, self.solids, self.system.locator) or self.shortest

    @cached_property
    def sampler(self) -> PathSampler:
        return PathSampler(self.system.locator, self.path, self.specimen.symmetry)

    @cached_property
    def leads(self) -> Mask:
        """The nodes that discharges and peaks ignore: those whose nearest metal is a lead or a cut end.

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
        boundary = self.specimen.boundary_facets
        on_walls = np.flatnonzero(marked(len(points), boundary.nodes))
        found = marked(len(points), on_walls[is_lead[tree.query(points[on_walls])[1]]])
        # A solid that lies wholly beside such an end still needs a peak.
        counted = boundary.inside[~found[boundary.nodes].any(axis=1)]
        return found & ~marked(len(points), boundary.nodes[~np.isin(boundary.inside, counted)])

    @cached_property
    def film(self) -> Film | None:
        """A uniform film on all surfaces that join the live conductor to earth, if any do."""
        return unbroken_film(self.specimen, self.order)

    @cached_property
    def exposed_areas(self) -> dict[str, float]:
        """The wettable area [mm²] of each solid that has one, in the whole model, as far as its flat facets give it."""
        mesh, copies = self.specimen.mesh, self.specimen.symmetry.copies
        films = self.specimen.solid_under.items()
        return {solid: copies * float(facet_areas(mesh, mesh.faces[film]).sum()) for film, solid in films}

    def surface_peak_finders(self, part: str) -> list[PeakFinder]:
        """Return a peak finder for each region that borders on the surface of a conductor or a solid."""
        specimen, boundary, rows = self.specimen, self.specimen.boundary_facets, self.specimen.surface_of(part)
        rows = rows[~self.leads[boundary.nodes[rows]].any(axis=1)]
        elsewhere = ~marked(len(specimen.mesh.points), boundary.nodes[rows])
        return [PeakFinder(specimen, specimen.names[region], elsewhere) for region in np.unique(boundary.inside[rows])]

    @cached_property
    def peak_finders(self) -> dict[str, PeakFinder]:
        return {name: PeakFinder(self.specimen, name, self.leads) for name in self.specimen.mesh.regions}
