"""Arcing distance and creepage, from the specimen alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.mesh_graph import GRAPH_ERROR, Medium, MeshGraph
from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.obstacles import Obstacles
from fieldsim.analysis.paths import Polyline, middle_of, shortest_paths
from fieldsim.analysis.straightening import RoughPath, TautPath, straightened
from fieldsim.errors import SolveError
from geometries.arrays import Floats, Indices, lengths, marked
from geometries.meshing.mesh import edges_on
from geometries.meshing.topology import connected_parts
from geometries.specimen import EARTHED, FLUIDS, Role, Specimen
from geometries.symmetry import Symmetry

# Straight paths within this share of the shortest are tied, as between two long parallel edges. The middle one counts.
TIE = 2e-4
# The same share for paths that bend, whose lengths are less exact.
BENT_TIE = 2e-3
# About this many bent paths are straightened to find the shortest, by the dimension of the mesh.
STARTS = {2: 3, 3: 8}
# This many nodes of each conductor are projected on the other.
SHORT_LIST = 150
# A straight path lies on a surface if it stays within this share of its length from it.
GRAZE = 2.5e-4


@dataclass(frozen=True)
class Distances:
    arcing_mm: float | None
    """The shortest path through the gas from the live conductor to any earthed one. None where there is none."""
    creepage_mm: float | None
    """The shortest path along the solids' surface. None where there is none."""
    form_factor: float | None
    """The resistance of a uniform film, times its sheet conductance. None where no film joins live and earth."""


def arcing_path(graph: MeshGraph) -> Polyline | None:
    """Return the shortest path through the gas, if any. Water counts as gas, and floating metal as no length."""
    specimen = graph.specimen
    live, earthed = (specimen.boundary_facets.nodes[specimen.exposed(*roles)] for roles in ((Role.LIVE,), EARTHED))
    if not (len(live) and len(earthed)):
        return None
    straight = _straight_path(specimen.mesh.points, live, earthed, specimen.symmetry)
    if not specimen.named(Role.FLOATING) and _is_clear(straight, specimen) and _share_gas(specimen, live, earthed):
        return straight
    if water := specimen.named(Role.WATER):
        graph = MeshGraph(replace(specimen, roles={**specimen.roles, **dict.fromkeys(water, Role.GAS)}))
    return _first_of_the_shortest(_paths_round_obstacles(graph, straight.points[0]))


def _paths_round_obstacles(graph: MeshGraph, middle: Floats) -> list[Polyline]:
    """Return the straightened path from the node nearest to `middle`, and the shortest from any likely node."""
    tree, points = graph.search(EARTH), graph.specimen.mesh.points
    nodes = np.flatnonzero((graph.boundaries.conductor_at == LIVE) & np.isfinite(tree.costs[: len(points)]))
    if not len(nodes):
        return []
    costs = tree.costs[nodes]
    likely = nodes[np.argsort(costs)[: np.count_nonzero(costs < (1 + GRAPH_ERROR) * costs.min())]]
    starts = [nodes[lengths(points[nodes] - middle).argmin()], *likely[:: len(likely) // STARTS[points.shape[1]] + 1]]
    found = straightened(graph, [RoughPath(graph.path(tree, node)) for node in starts])
    paths = list(map(_without_metal, found))
    return [paths[0], min(paths, key=lambda path: path.length)]


def _without_metal(path: TautPath) -> Polyline:
    return Polyline.joining(np.split(path.points, np.flatnonzero(path.media == Medium.METAL) + 1))


def direct_path(graph: MeshGraph) -> Polyline:
    """Return the shortest path from the live conductor to earth through any medium. Floating metal has no length."""
    specimen = graph.specimen
    if not specimen.named(Role.FLOATING):
        live, earthed = specimen.facets(Role.LIVE), specimen.facets(*EARTHED)
        return _straight_path(specimen.mesh.points, live, earthed, specimen.symmetry)
    steps = graph.path_between_terminals(graph.search(EARTH, dict.fromkeys(specimen.named(Role.SOLID), 1.0)))
    if steps is None:
        raise SolveError("No gas or solid joins the live conductor to earth. Give the space between them a role.")
    return _without_metal(straightened(graph, [RoughPath(steps)])[0])


def creepage_path(specimen: Specimen, solids: FacetSurface | None) -> Polyline | None:
    """Return the shortest path over the solids' surface from the live conductor to earth, if there is one."""
    if solids is None:
        return None
    mesh, surface = specimen.mesh, solids.simplices
    floating = [mesh.faces[name] for name in specimen.named(Role.FLOATING)]
    if mesh.dimension == 3 and not floating:
        contacts = [edges_on(surface, specimen.nodes(*roles)) for roles in ((Role.LIVE,), EARTHED)]
        if all(map(len, contacts)):
            path = _straight_path(mesh.points, contacts[0], contacts[1], specimen.symmetry)
            if _lies_on(path, solids):
                return path
    conductors = [specimen.facets(Role.LIVE), *floating, specimen.facets(*EARTHED)]
    return _first_of_the_shortest(shortest_paths(mesh.points, surface, conductors, specimen.symmetry))


def _first_of_the_shortest(paths: list[Polyline]) -> Polyline | None:
    return next((path for path in paths if path.length <= (1 + BENT_TIE) * paths[-1].length), None)


def _lies_on(path: Polyline, solids: FacetSurface) -> bool:
    """Return whether a straight path lies on the surface. A rib between two samples is caught by its walls."""
    projections = solids.nearest(path.at(np.linspace(0, path.length, 129)))
    if projections.distances.max() > GRAZE * path.length:
        return False
    heading = (path.points[1] - path.points[0]) / path.length
    offsets = solids.corners - path.points[0]
    along, steep = offsets @ heading, np.abs(solids.flat_normals @ heading) > 0.2
    aside = lengths(offsets - along[..., None] * heading).min(axis=1)
    size = lengths(offsets - np.roll(offsets, 1, axis=1)).max(axis=1)
    return not (steep & (aside < size) & (along.max(axis=1) > 0) & (along.min(axis=1) < path.length)).any()


def _straight_path(points: Floats, live: Indices, earthed: Indices, symmetry: Symmetry) -> Polyline:
    """Return the straight path between the nearest points of two sets of simplices."""
    surfaces = FacetSurface(points, live), FacetSurface(points, earthed)
    starts, ends = _short_list(points, live, earthed), _short_list(points, earthed, live)
    start = np.vstack([starts, surfaces[0].nearest(ends).points])
    end = np.vstack([surfaces[1].nearest(starts).points, ends])
    distances = lengths(end - start)
    tied = np.flatnonzero(distances <= (1 + TIE) * distances.min())
    middle = middle_of(start[tied], symmetry)
    for guess in (middle, start[tied[lengths(start[tied] - middle).argmin()]]):
        path = _projected_in_turn(guess[None], *surfaces)
        if path.length <= (1 + TIE) * distances.min():
            break
    return path


def _projected_in_turn(start: Floats, live: FacetSurface, earthed: FacetSurface) -> Polyline:
    for _ in range(3):
        end = earthed.nearest(start := live.nearest(start).points).points
        path, start = Polyline.through(np.vstack([start, end])), end
    return path


def _short_list(points: Floats, own: Indices, other: Indices) -> Floats:
    """Return the nodes of `own` that are nearest to `other`, and a sample of those that are nearly as near."""
    nodes, targets = (points[marked(len(points), simplices)] for simplices in (own, other))
    tree = KDTree(targets, balanced_tree=False, compact_nodes=False)
    # Far from a tree the search is slow, so a few nodes first give it a bound.
    bound = 1.01 * tree.query(nodes[:: len(nodes) // 50 + 1])[0].min()
    distances = tree.query(nodes, distance_upper_bound=bound)[0]
    order = np.argsort(distances)[: np.isfinite(distances).sum()]
    return np.asarray(nodes[np.union1d(order[:SHORT_LIST], order[:: len(order) // (5 * SHORT_LIST) + 1])])


def _share_gas(specimen: Specimen, live: Indices, earthed: Indices) -> bool:
    """Return whether one pocket of gas touches both conductors. Flat facets can miss a thin solid between them."""
    mesh = specimen.mesh
    pocket = connected_parts(len(mesh.points), mesh.cells[specimen.cells(*FLUIDS), : mesh.dimension + 1])
    return bool(np.isin(pocket[live[:, 0]], pocket[earthed[:, 0]]).any())


def _is_clear(path: Polyline, specimen: Specimen) -> bool:
    """Return whether a straight path passes no solid, however thin, and no third conductor."""
    count, third = specimen.mesh.dimension, specimen.boundary_facets.nodes[specimen.exposed(Role.OTHER)]
    facets = np.vstack([specimen.solid_surface[:, :count][:, ::-1], third[:, :count]])
    return not len(facets) or bool(Obstacles(specimen.mesh.points, facets).clear(*path.points[:, None])[0])
