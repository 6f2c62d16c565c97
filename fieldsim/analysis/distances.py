"""Arcing distance and creepage, from the specimen alone."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.nearest import Sheet
from fieldsim.analysis.paths import Polyline, middle_of, shortest_paths
from geometries.arrays import Floats, Indices, lengths, marked, unit_vectors
from geometries.meshing.mesh import edges_on
from geometries.specimen import EARTHED, FLUIDS, Role, Specimen
from geometries.symmetry import Symmetry

# Straight paths within this share of the shortest are tied, as between two long parallel edges. The middle one counts.
TIE = 2e-4
# The same for paths that bend, which a lattice finds less exactly.
BENT_TIE = 2e-3
# How many nodes of each conductor are projected on the other.
SHORT_LIST = 150
# A straight path may graze a solid by this share of its length, and is examined in steps down to that share.
GRAZE = 2.5e-4


@dataclass(frozen=True)
class Distances:
    arcing_mm: float | None
    """The shortest path through the gas from the live conductor to any earthed one. None where there is none."""
    creepage_mm: float | None
    """The shortest path along the solids' surface. None where there is none."""
    form_factor: float | None
    """The resistance of a uniform film, times its sheet conductance. None where no film joins live and earth."""


def arcing_path(specimen: Specimen, solids: Sheet | None) -> Polyline | None:
    """Water counts as gas, and floating metal as no length."""
    mesh, skin = specimen.mesh, specimen.skin
    live, earthed = (skin.nodes[specimen.exposed(*roles)] for roles in ((Role.LIVE,), EARTHED))
    floating = [mesh.faces[name] for name in specimen.named(Role.FLOATING)]
    path = None
    if len(live) and len(earthed):
        path = _straight_path(mesh.points, live, earthed, specimen.symmetry)
        if floating or (solids and not _is_clear(path, solids)):
            conductors = [live, *floating, earthed]
            paths = shortest_paths(mesh.points, mesh.cells[specimen.cells(*FLUIDS)], conductors, specimen.symmetry)
            sheets = [Sheet(mesh.points, facets) for facets in conductors]
            path = _first_of_the_shortest([_taut(each, sheets, solids) for each in paths])
    return path


def direct_path(specimen: Specimen) -> Polyline:
    """Return the straight line between the nearest points of the live conductor and of earth, through any medium."""
    return _straight_path(
        specimen.mesh.points, specimen.facets(Role.LIVE), specimen.facets(*EARTHED), specimen.symmetry
    )


def creepage_path(specimen: Specimen, solids: Sheet | None) -> Polyline | None:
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


def _taut(path: Polyline, conductors: list[Sheet], solids: Sheet | None) -> Polyline:
    """A lattice leaves a zigzag. Only the bends at solids are kept, and the ends slide over the metal."""

    def clear(start: Floats, end: Floats) -> bool:
        return solids is None or _is_clear(Polyline.through(np.array([start, end])), solids)

    def bends(points: Floats) -> list[Floats]:
        """After the first point."""
        if len(points) <= 2 or clear(points[0], points[-1]):
            return [points[-1]]
        # The point that is farthest from the chord is a corner of whatever is in the path.
        offsets, heading = points[1:-1] - points[0], unit_vectors(points[-1] - points[0])
        farthest = 1 + lengths(offsets - np.outer(offsets @ heading, heading)).argmax()
        return bends(points[: farthest + 1]) + bends(points[farthest:])

    legs = []
    for leg in path.legs():
        kept = [leg[0], *bends(leg)]
        for number in range(len(kept) - 2, 0, -1):
            if clear(kept[number - 1], kept[number + 1]):
                del kept[number]
        for end, neighbour in ((0, 1), (-1, -2)):
            own = min(conductors, key=lambda each: each.nearest(kept[end][None]).distances[0])
            foot = own.nearest(kept[neighbour][None]).points[0]
            if clear(foot, kept[neighbour]):
                kept[end] = foot
        legs.append(np.array(kept))
    return Polyline.joining(legs)


def _lies_on(path: Polyline, solids: Sheet) -> bool:
    """Whether a straight path lies on the surface. A narrow rib may slip between samples, but not its walls."""
    feet = solids.nearest(path.at(np.linspace(0, path.length, 129)))
    if feet.distances.max() > GRAZE * path.length:
        return False
    heading = (path.points[1] - path.points[0]) / path.length
    offsets = solids.corners - path.points[0]
    along, steep = offsets @ heading, np.abs(solids.flat_normals @ heading) > 0.2
    aside = lengths(offsets - along[..., None] * heading).min(axis=1)
    size = lengths(offsets - np.roll(offsets, 1, axis=1)).max(axis=1)
    return not (steep & (aside < size) & (along.max(axis=1) > 0) & (along.min(axis=1) < path.length)).any()


def _straight_path(points: Floats, live: Indices, earthed: Indices, symmetry: Symmetry) -> Polyline:
    """Between the nearest points of two sets of simplices."""
    sheets = Sheet(points, live), Sheet(points, earthed)
    starts, ends = _short_list(points, live, earthed), _short_list(points, earthed, live)
    start = np.vstack([starts, sheets[0].nearest(ends).points])
    end = np.vstack([sheets[1].nearest(starts).points, ends])
    spans = lengths(end - start)
    tied = np.flatnonzero(spans <= (1 + TIE) * spans.min())
    middle = middle_of(start[tied], symmetry)
    for guess in (middle, start[tied[lengths(start[tied] - middle).argmin()]]):
        path = _slid(guess[None], *sheets)
        if path.length <= (1 + TIE) * spans.min():
            break
    return path


def _slid(start: Floats, live: Sheet, earthed: Sheet) -> Polyline:
    for _ in range(3):
        end = earthed.nearest(start := live.nearest(start).points).points
        path, start = Polyline.through(np.vstack([start, end])), end
    return path


def _short_list(points: Floats, own: Indices, other: Indices) -> Floats:
    """The nodes that are nearest to the other's nodes, and a sample of those that are nearly so."""
    nodes, targets = (points[marked(len(points), simplices)] for simplices in (own, other))
    tree = KDTree(targets, balanced_tree=False, compact_nodes=False)
    # Far from a tree the search is slow, so a few nodes first give it a bound.
    bound = 1.01 * tree.query(nodes[:: len(nodes) // 50 + 1])[0].min()
    spans = tree.query(nodes, distance_upper_bound=bound)[0]
    order = np.argsort(spans)[: np.isfinite(spans).sum()]
    return np.asarray(nodes[np.union1d(order[:SHORT_LIST], order[:: len(order) // (5 * SHORT_LIST) + 1])])


def _is_clear(path: Polyline, solids: Sheet) -> bool:
    """Whether a straight path passes no solid. Between two points it cannot, if their clearances overlap."""
    along, step = np.linspace(0, path.length, 65), path.length / 64
    while len(along):
        heights = solids.heights(path.at(along))
        if heights.min() < -GRAZE * path.length:
            return False
        if step < GRAZE * path.length:
            break
        along = (along[heights < step / 2, None] + step / 4 * np.array([-1.5, -0.5, 0.5, 1.5])).ravel()
        step /= 4
    return True
