"""Place the case's droplets on a dry part, and build the CAD model and the specimen that include them."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.droplet_places import DropletPlacer
from fieldsim.analysis.geometry import GeometryAnalysis
from fieldsim.case import model
from geometries.arrangement import Arrangement
from geometries.arrays import Floats, lengths
from geometries.cap import Cap
from geometries.imported.wetted import WettedCad, wetted
from geometries.meshing.mesh import TaggedMesh
from geometries.specimen import Droplets, Specimen

# This distance [mm] stands for a terminal that no gas leads to.
FAR = 1e6


@lru_cache(maxsize=2)
def _dry_geometry(dry: Arrangement) -> GeometryAnalysis:
    return GeometryAnalysis(dry.build())


@lru_cache(maxsize=2)
def wetted_part(dry: Arrangement, droplets: model.Droplets) -> WettedCad:
    geometry = _dry_geometry(dry)
    placer = DropletPlacer(geometry, droplets.cap)
    if droplets.positions_mm:
        places = placer.at(droplets.positions_mm)
    elif droplets.layout == "random":
        places = placer.at_random(droplets.count, droplets.seed)
    else:
        places = placer.on_line(droplets.count)
    return wetted(dry, geometry.specimen, droplets.cap, *places)


def wetted_specimen(dry: Arrangement, droplets: model.Droplets, mesh: TaggedMesh) -> Specimen:
    part = wetted_part(dry, droplets)
    specimen, cap = part.specimen(mesh), part.cap
    bases, normals = DropletPlacer(GeometryAnalysis(specimen), cap).nearest(np.array(part.bases))
    return replace(specimen, droplets=Droplets(_dry_hops(_dry_geometry(dry), bases, normals, cap), cap, bases, normals))


def _dry_hops(dry: GeometryAnalysis, bases: Floats, normals: Floats, cap: Cap) -> Floats:
    """Return `Droplets.hops`. Two droplets are at least as far apart as their paths to a terminal differ."""
    graph, folded = dry.graph, dry.specimen.symmetry.folded
    above, walls = folded(bases + cap.centroid_height * normals), graph.boundaries.gas_facets
    corners = walls.simplices[walls.nearest(above).simplices, : above.shape[1]]
    steps = lengths(graph.specimen.mesh.points[corners] - folded(bases)[:, None])
    paths = np.array([(graph.search(end).costs[corners] + steps).min(axis=1) for end in (LIVE, EARTH)]).clip(max=FAR)
    hops = np.zeros((len(bases) + 2,) * 2)
    apart = np.maximum(lengths(bases[:, None] - bases), np.abs(paths[:, :, None] - paths[:, None]).max(axis=0))
    hops[1:-1, 1:-1] = apart - 2 * cap.reach
    hops[[0, -1], 1:-1] = paths - cap.reach
    hops[1:-1, [0, -1]] = paths.T - cap.reach
    return hops.clip(min=0)
