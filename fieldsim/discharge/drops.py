"""The voltage at which a drop of water starts to discharge: for meshed droplets, and for one drop at any place."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.nearest import FacetSurface
from fieldsim.analysis.shelter import Shelter
from fieldsim.discharge.drop_response import FIELD_ANGLES, drop_response
from fieldsim.discharge.sites import Sites
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.water import taylor_field
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices, Mask, dot, lengths, lowest, unit_vectors
from geometries.cap import Cap
from geometries.elements import element
from geometries.meshing.mesh import normals_to
from geometries.meshing.topology import connected_parts
from geometries.specimen import CONDUCTORS, Role
from geometries.symmetry import Mirror

# A drop's centre keeps this many of its radii from metal. One that is nearer joins the metal, and runs off. Assumed.
METAL_CLEARANCE = 1.5
# It keeps this many radii from where the wettable surface ends, as at the edge of a slab.
EDGE_CLEARANCE = 1.06
# The search for the worst place starts from this many facets, and ends at steps of this share of the drop's radius.
STARTS, LAST_STEP = 6, 0.04


class DropOnset(NamedTuple):
    kv_peak: float = NEVER_KV
    place_mm: tuple[float, ...] | None = None
    """Where the drop stands, in space."""


@dataclass(frozen=True)
class DropCriterion:
    """The lower of the streamer criterion on a rigid drop and, if the voltage lasts, the drop's instability."""

    cap: Cap
    density: float
    streamer_factor: float
    """The factor by which humidity and frequency change a streamer's inception voltage."""
    deforms: bool

    def voltages(self, permittivity: float, at_centres: Complexes, at_rims: Complexes, normals: Floats) -> Floats:
        """Return the peak kV for drops on a solid of that permittivity, from the fields [1/mm] without them."""
        rigid = drop_response(self.cap.angle, permittivity).inception_fields(self.cap.radius, self.density)
        vectors = np.array([at_centres, at_rims])
        strengths = lengths(vectors.view(float)).clip(min=1e-30)
        angles = np.arcsin((np.abs((vectors * normals).sum(axis=2)) / strengths).clip(max=1))
        streamer = self.streamer_factor * (np.interp(angles, FIELD_ANGLES, rigid) / strengths).min(axis=0)
        instability = taylor_field(self.cap.volume) / strengths[0] if self.deforms else np.inf
        return np.asarray(np.minimum(streamer, instability))


class Places(NamedTuple):
    """Some places on the surface, in the mesh's coordinates."""

    facets: Indices
    bases: Floats
    normals: Floats
    centres: Locations
    """Each drop's centre of mass, where the field is about its mean over the drop."""
    rims: Locations
    """The point half-way from there to the drop's edge nearest to metal, where a streamer is likeliest to start."""
    usable: Mask


class DropPlaces:
    """Where one drop can stand on the wettable surface. It is small, so it feels only the local field."""

    def __init__(self, sites: Sites, cap: Cap, faces: Collection[str], shelter: Shelter | None) -> None:
        """The drop stands on one of the named faces. With a `shelter` it stands only where rain reaches."""
        specimen = sites.geometry.specimen
        boundary, has_role, points = specimen.boundary_facets, specimen.has_role, specimen.mesh.points
        on_solid = has_role(boundary.inside, Role.SOLID)
        rows = np.flatnonzero(on_solid & np.isin(boundary.face, [specimen.names.index(name) for name in faces]))
        self._sites, self.cap, self._shelter = sites, cap, shelter
        facets, self._solids = boundary.nodes[rows], boundary.inside[rows]
        self.sheet = FacetSurface(points, facets)
        self._pieces = connected_parts(len(points), facets)[facets[:, 0]]
        beyond = on_solid & has_role(boundary.beyond, Role.GAS) & (boundary.face < 0)
        self._beyond = FacetSurface(points, boundary.nodes[beyond]) if beyond.any() else None
        # Meshed droplets count as metal. Where all metal is buried, a drop keeps clear of that.
        bare = boundary.nodes[specimen.exposed(*CONDUCTORS) | has_role(boundary.inside, Role.WATER)]
        self._metal = FacetSurface(points, bare if len(bare) else specimen.facets(*CONDUCTORS))
        shape, nodes = element(facets.shape[1]), points[facets]
        middles = np.full((len(rows), shape.dimension), 1 / shape.corners)
        bases, normals = shape.positions(nodes, middles), shape.normals(nodes, middles)
        self.on_facets = self._places(np.arange(len(rows)), bases, normals)
        """One place on each facet of `sheet`."""

    def _places(self, facets: Indices, bases: Floats, normals: Floats) -> Places:
        cap, symmetry = self.cap, self._sites.geometry.specimen.symmetry
        points = symmetry.confined(bases + cap.centroid_height * normals)
        centres = self._sites.locator.locate(points)
        usable = self._sites.in_gas(centres)
        usable &= self.sheet.leaves_room(symmetry.confined(bases + cap.reach * normals), cap.reach)
        if self._shelter:
            usable &= self._shelter.reaches(bases, normals)
        if self._beyond:
            usable &= self._beyond.nearest(bases).distances > EDGE_CLEARANCE * cap.radius
        metal = self._metal.nearest(points)
        towards = metal.points - points - dot(metal.points - points, normals)[:, None] * normals
        edges = symmetry.confined(points + cap.reach / 2 * unit_vectors(towards))
        rims = self._sites.locator.locate(edges, (8, 48))
        free = self._sites.in_gas(rims)
        rims = Locations(np.where(free, rims.cells, centres.cells), np.where(free[:, None], rims.xi, centres.xi))
        return Places(facets, bases, normals, centres, rims, usable & (metal.distances >= METAL_CLEARANCE * cap.reach))

    def onsets(self, places: Places, field: Field, criterion: DropCriterion) -> Floats:
        """Return the peak kV at which a drop at each place starts to discharge."""
        at_centres, at_rims = field.at(places.centres)[1], field.at(places.rims)[1]
        solids, kv = self._solids[places.facets], np.full(len(places.facets), NEVER_KV)
        for solid in np.unique(solids):
            permittivity = field.materials[self._sites.geometry.specimen.names[solid]].real
            own = places.usable & (solids == solid)
            kv[own] = criterion.voltages(permittivity, at_centres[own], at_rims[own], places.normals[own])
        return kv.clip(max=NEVER_KV)

    def worst(self, field: Field, criterion: DropCriterion) -> DropOnset:
        return self._worst_in([np.arange(len(self._solids))], field, criterion)[0]

    def worst_on_each_piece(self, field: Field, criterion: DropCriterion) -> list[DropOnset]:
        """Return the worst drop on each connected piece of surface, such as each post's."""
        pieces = [np.flatnonzero(self._pieces == each) for each in np.unique(self._pieces)]
        return self._worst_in(pieces, field, criterion)

    def _worst_in(self, groups: list[Indices], field: Field, criterion: DropCriterion) -> list[DropOnset]:
        """Return each group's worst drop. The search takes ever smaller steps, as facets can be far larger than it."""
        kv = self.onsets(self.on_facets, field, criterion)
        starts = [each[lowest(kv[each], STARTS)] for each in groups]
        rows, ends = np.concatenate(starts), np.cumsum([len(each) for each in starts])[:-1]
        kv, bases, normals = kv[rows], self.on_facets.bases[rows], self.on_facets.normals[rows]
        steps = np.ptp(self.sheet.corners[rows], axis=1).max(axis=1).clip(min=self.cap.reach)
        while steps.max() > LAST_STEP * self.cap.reach:
            tried = bases[:, None] + steps[:, None, None] * _headings(normals)
            found = self.sheet.nearest(tried.reshape(-1, bases.shape[1]))
            places = self._places(found.simplices, found.points, self.sheet.normals(found))
            each = self.onsets(places, field, criterion)
            best = each.reshape(len(rows), -1).argmin(axis=1) + tried.shape[1] * np.arange(len(rows))
            better = each[best] < kv
            kv[better], bases[better], normals[better] = (a[best[better]] for a in (each, places.bases, places.normals))
            steps /= 3
        bases = self._sites.geometry.specimen.symmetry.placed(bases)
        return list(map(_first, np.split(kv, ends), np.split(bases, ends)))


def _headings(normals: Floats) -> Floats:
    """Return steps [place, step, axis] of up to unit length in the tangent plane of each place."""
    shares = np.array([-1, -2 / 3, -1 / 3, 1 / 3, 2 / 3, 1])[:, None]
    if normals.shape[1] == 2:
        return np.asarray(shares * normals_to(normals[:, None])[:, None])
    first, second = np.linalg.svd(normals[:, None])[2][:, 1:].transpose(1, 0, 2)
    directions = (np.cos(turn) * first + np.sin(turn) * second for turn in np.arange(4) * np.pi / 4)
    return np.hstack([shares * each[:, None] for each in directions])


def _first(kv: Floats, bases: Floats) -> DropOnset:
    if kv.min() >= NEVER_KV:
        return DropOnset()
    return DropOnset(float(kv.min()), tuple((bases[kv.argmin()].round(3) + 0.0).tolist()))


class MeshedDrops:
    """The droplets of a mesh. The flux through each one's surface tells which uniform field would stress it alike.

    So a droplet's instability follows its neighbours and nearby metal too.
    """

    def __init__(self, sites: Sites) -> None:
        specimen = sites.geometry.specimen
        assert specimen.droplets
        self._droplets, symmetry, boundary = specimen.droplets, specimen.symmetry, specimen.boundary_facets
        own, shape = sites.by_kind.get("droplet", np.empty(0, int)), element(boundary.nodes.shape[1])
        shares = (np.eye(3) * 3 + 1) / 6  # Gauss' three points
        self._samples = sites.start_points(own, shares)
        facets = boundary.nodes[sites.facets[own]]
        tangents = shape.jacobians(specimen.mesh.points, facets, np.full((1, 2), 1 / 3))[:, :, 0]
        areas = (lengths(np.cross(tangents[:, 0].T, tangents[:, 1].T)) / 6).repeat(3)
        points, self._rows = self._samples.points, np.arange(len(areas))
        if isinstance(symmetry, Mirror):
            points, self._rows = np.vstack([points, symmetry.reflected(points)]), np.tile(self._rows, 2)
        bases, normals = self._droplets.bases, self._droplets.normals
        self._tree = KDTree(bases)
        self._owners = self._tree.query(points)[1]
        # A sweep asks about each field several times, once for each slight change of the weather.
        self._instabilities: WeakKeyDictionary[Field, Floats] = WeakKeyDictionary()
        offsets, up = (points - bases[self._owners]) / self._droplets.cap.radius, normals[self._owners]
        heights = dot(offsets, up).clip(min=0)[:, None]
        weights = areas[self._rows, None] / self._droplets.cap.radius**2
        self._weights = weights * heights * np.hstack([offsets - dot(offsets, up)[:, None] * up, np.ones_like(heights)])
        is_wet = specimen.has_role(boundary.inside, Role.SOLID) & specimen.has_role(boundary.beyond, Role.WATER)
        self._solid = specimen.names[np.bincount(boundary.inside[is_wet]).argmax()]

    def instabilities(self, field: Field) -> Floats:
        """Return the peak kV at which each droplet stretches into a point."""
        cap, moments = self._droplets.cap, np.zeros((len(self._droplets.bases), 4), complex)
        flux = np.einsum("px,px->p", field.at(self._samples.locations)[1], self._samples.normals)
        np.add.at(moments, self._owners, flux[self._rows, None] * self._weights)
        along, across = drop_response(cap.angle, field.materials[self._solid].real).moments
        strengths = np.linalg.norm(moments / [along, along, along, across], axis=1)
        return np.asarray((taylor_field(cap.volume) / strengths.clip(min=1e-30)).clip(max=NEVER_KV))

    def worst(self, field: Field, deforms: bool, streamer_kv: Floats, starts: Floats) -> DropOnset:
        """Return the droplet that discharges first, given the streamer inception at some points `starts` on them."""
        bases = self._droplets.bases
        if deforms and field not in self._instabilities:
            self._instabilities[field] = self.instabilities(field)
        kv = self._instabilities[field].copy() if deforms else np.full(len(bases), NEVER_KV)
        np.minimum.at(kv, self._tree.query(starts)[1], streamer_kv)
        return _first(kv, bases)
