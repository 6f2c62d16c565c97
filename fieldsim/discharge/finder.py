"""From a solved field to its discharges: each site that can matter, with its own inception and its own route."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.boundaries import EARTH, LIVE
from fieldsim.analysis.geometry import Gap, GeometryAnalysis
from fieldsim.analysis.mesh_graph import Medium
from fieldsim.case.materials import Material
from fieldsim.discharge.backing import Backing
from fieldsim.discharge.blunt_ends import BluntEnds
from fieldsim.discharge.drops import DropOnset, DropPlaces, MeshedDrops
from fieldsim.discharge.grading import Foils
from fieldsim.discharge.inception import SPARE, Inception, Inceptions, Tracer, likeliest, likeliest_of, runners_up
from fieldsim.discharge.rain_routes import RainRoute, rain_routes
from fieldsim.discharge.route import Route
from fieldsim.discharge.route_search import Search, Searches, routes_of
from fieldsim.discharge.route_shape import RouteShape, shapes_of
from fieldsim.discharge.screening import ScreenedSites, Screener, Screening
from fieldsim.discharge.sites import SOLID_KINDS, Sites
from fieldsim.discharge.wet_routes import WetRoute, wet_routes
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.pollution import spreading
from fieldsim.physics.water import Rainfall
from fieldsim.physics.wet_layer import ARC_POWER
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask, dot, lengths
from geometries.cap import Cap

# For each choice of a route, this many sites are traced, since the screening only estimates their inception.
TRACED_PER_CHOICE = 2
# The likeliest sites of these kinds are traced even where those on metal start far earlier.
NON_METAL_KINDS = (*SOLID_KINDS, "droplet")
# A film's own first streamer gets routes if it starts below this share of the clean part's inception voltage.
FILM_MATTERS = 0.97
# A streamer can decide a flashover if its inception voltage is above this share of the route's rough cost.
WAITING_SHARE = 0.8
# Two routes are tied within this factor.
RIVAL = 1.02
# A rough cost is surely above another from this factor on.
CLEARLY_HIGHER = 1.15
# Discharges are kept for this many earlier air densities, since a rating switches between the case's and the tests'.
DENSITIES_KEPT = 2


class Spark(NamedTuple):
    """One route that a spark can take across a gap, and the site at which it starts."""

    route: Route
    shape: RouteShape
    inception_kv: float
    """The site's inception [peak kV] for dry air at a low frequency. It is `NEVER_KV` for a route without a site."""
    starts_on: str | None
    gap: Gap


@dataclass(frozen=True, eq=False)
class Discharges:
    """What can start in the gas of one problem, and where it can go."""

    field: Field
    inceptions: Inceptions
    clean_field: Field
    clean_inceptions: Inceptions
    """The same two without the films. A film can shield an edge, but it may also dry there, so both count."""
    sparks: list[Spark]


class DischargeFinder:
    """Finds the discharges of one field after another, on one mesh with one set of solids."""

    def __init__(self, geometry: GeometryAnalysis, materials: Mapping[str, Material]) -> None:
        self.geometry, self._sites = geometry, Sites(geometry)
        names = geometry.specimen.names
        solids = {name: material for name, material in materials.items() if name in names}
        inorganic = [names.index(name) for name, material in solids.items() if not material.polymer]
        strengths = {name: each.strength_kv_mm for name, each in solids.items()}
        self._searches = {gap: Searches(gap.geometry.graph, strengths) for gap in geometry.gaps}
        self._polymers = {name for name, material in solids.items() if material.polymer}
        self._screener, self._clean_tracer = Screener(self._sites, inorganic), Tracer()
        self._film_tracer = Tracer(self._clean_tracer)
        self._clean: _CleanField | None = None
        self._classes = {name: each.wettability_class for name, each in solids.items()}
        self._drop_places: dict[object, DropPlaces | None] = {}
        self._wet_routes: dict[Gap, list[WetRoute]] = {}
        self._rain_routes: dict[tuple[Gap, Rainfall], list[RainRoute]] = {}

    @cached_property
    def _layer_prices(self) -> dict[str, float]:
        """The voltage that the same layer holds on each solid, relative to that on the most wettable one."""
        held = {name: float(spreading(each)) ** -ARC_POWER for name, each in self._classes.items()}
        exposed = min((held[name] for name in self.geometry.specimen.solid_under.values()), default=1.0)
        return {name: each / exposed for name, each in held.items()}

    def wet_routes(self, gap: Gap) -> list[WetRoute]:
        """Return the routes of an arc over a wet layer. They hold for every weather, so they are found once."""
        if gap not in self._wet_routes:
            self._wet_routes[gap] = wet_routes(gap.geometry, self._layer_prices)
        return self._wet_routes[gap]

    def rain_routes(self, gap: Gap, rain: Rainfall) -> list[RainRoute]:
        if (gap, rain) not in self._rain_routes:
            shelter = self.geometry.shelter(rain)
            self._rain_routes[gap, rain] = rain_routes(gap.geometry.graph, shelter, self._layer_prices)
        return self._rain_routes[gap, rain]

    @cached_property
    def meshed_drops(self) -> MeshedDrops | None:
        return MeshedDrops(self._sites) if "droplet" in self._sites.by_kind else None

    def drop_places(self, cap: Cap, rain: Rainfall | None = None, on_polymers: bool = False) -> DropPlaces | None:
        """Return where a drop can stand: on any exposed solid, or only where rain reaches, or only on polymers."""
        if (key := (cap, rain, on_polymers)) not in self._drop_places:
            under = self.geometry.specimen.solid_under
            faces = [face for face, solid in under.items() if solid in self._polymers or not on_polymers]
            places = DropPlaces(self._sites, cap, faces, rain and self.geometry.shelter(rain)) if faces else None
            self._drop_places = dict(list(self._drop_places.items())[-2:]) | {key: places}
        return self._drop_places[key]

    def sparks_from(self, drop: DropOnset, clean_field: Field) -> list[Spark]:
        """Return the sparks that a drop which is not meshed can start, as a site with routes of its own."""
        place = self.geometry.specimen.symmetry.folded(np.array([drop.place_mm]))
        distances = np.where(self._sites.on_metal, np.inf, lengths(self._sites.centres.points - place))
        return self._clean_field(clean_field).sparks_from(int(distances.argmin()), drop.kv_peak)

    def discharges(self, field: Field, clean_field: Field, density: float) -> Discharges:
        on_clean = self._clean_field(clean_field)
        if density not in on_clean.by_density:
            found = self.clean_inceptions(clean_field, density)
            latest = list(on_clean.by_density.items())[-DENSITIES_KEPT:]
            on_clean.by_density = dict(latest)
            on_clean.by_density[density] = Discharges(clean_field, found, clean_field, found, on_clean.sparks(found))
        clean = on_clean.by_density[density]
        if field is clean_field:
            return clean
        first = float(clean.inceptions.streamer_kv.min(initial=NEVER_KV))
        inceptions = self._film_tracer.inceptions(field, self._screener.screen(field, density, first))
        sparks = clean.sparks
        if inceptions.streamer_kv.min(initial=NEVER_KV) < FILM_MATTERS * first:
            sparks = sparks + on_clean.sparks(inceptions)
        return Discharges(field, inceptions, clean_field, clean.inceptions, sparks)

    def _clean_field(self, field: Field) -> "_CleanField":
        if self._clean is None or self._clean.field is not field:
            self._clean = _CleanField(self._sites, self._searches, field)
        return self._clean

    def clean_inceptions(self, clean_field: Field, density: float) -> Inceptions:
        """Return the inceptions of the part without films. Their lines are kept for its discharges."""
        screening, on_clean = self._screener.screen(clean_field, density), self._clean_field(clean_field)
        wanted, spare = (
            [rows for _, _, rows in on_clean.promising(screening, screening.estimate, count)]
            for count in (TRACED_PER_CHOICE, 2 * TRACED_PER_CHOICE)
        )
        wanted.append(likeliest_of(screening, NON_METAL_KINDS))
        spare.append(likeliest_of(screening, NON_METAL_KINDS, SPARE))
        wanted += [likeliest(screening, ~screening.harmless), runners_up(screening)]
        return self._clean_tracer.inceptions(clean_field, screening, *wanted, spare=spare)

    def deciding_voltages(self, found: Inceptions, field: Field) -> list[Floats]:
        """Return the sites' voltages for each result that a mesh must resolve. The lowest voltage decides a result.

        The results are partial-discharge inception, the same without harmless sites, and the streamer that decides a
        flashover.
        """
        results = [found.discharge_kv]
        if found.screening.harmless.any():
            results.append(np.where(found.screening.harmless, NEVER_KV, found.discharge_kv))
        costs = self._clean_field(field).least_costs(found.screening)
        voltages = np.maximum(found.streamer_kv, costs)
        lowest, prompt = voltages.min(initial=NEVER_KV), found.streamer_kv <= WAITING_SHARE * costs
        # A late streamer does not decide if a site with an early one flashes over at about its route's cost.
        waiting = (voltages == lowest) & ~prompt & (RIVAL * costs < voltages[prompt].min(initial=np.inf))
        results.append(np.where(waiting, found.streamer_kv, NEVER_KV))
        return [each for each in results if each.min(initial=NEVER_KV) < NEVER_KV]


class _Request(NamedTuple):
    """A request to a search for the route from a screened site. A `row` of None asks for one without a site."""

    gap: Gap
    search: Search
    row: int | None


class _CleanField:
    """The searches in one field without films, and the shapes of the routes that they have given."""

    def __init__(self, sites: Sites, searches: Mapping[Gap, Searches], field: Field) -> None:
        self.field, self._sites, self._voltages = field, sites, sites.geometry.stressed_gaps(field)
        self._of_gap = {gap: searches[gap] for gap in self._voltages}
        self.by_density: dict[float, Discharges] = {}
        self._shapes: dict[Route, RouteShape] = {}

    @cached_property
    def _searches(self) -> list[tuple[Gap, Search]]:
        found = []
        for gap, own in self._of_gap.items():
            can_glide = len(gap.geometry.graph.surface) and gap.geometry.arcing
            gliding = own.gliding(Backing(self._sites, self.field, gap)) if can_glide else []
            found += [(gap, each) for each in (own.gas, *own.puncturing, *gliding)]
        return found

    @cached_property
    def _foils(self) -> Foils:
        return Foils(self._sites.geometry.graph.specimen)

    @cached_property
    def _blunt_ends(self) -> BluntEnds:
        return BluntEnds(self._sites, self.field)

    def promising(self, screening: Screening, kv: Floats, count: int = 1) -> Iterator[tuple[Gap, Search, Indices]]:
        """Yield the sites that each search chooses, given their inception in the source's voltage.

        A site belongs to another gap if it faces away from this one, and has a cheaper route there.
        """
        screened, density = screening.screened, screening.density
        least = self.least_costs(screening) if len(self._of_gap) > 1 else None
        averted = {} if least is None else {gap: self._facing_away(screened, gap) for gap in self._of_gap}
        for gap, search in self._searches:
            usable, across = kv < NEVER_KV, self._voltages[gap]
            if least is not None:
                costs = search.rough_costs(screened, density).min(axis=0)
                usable &= ~averted[gap] | (costs < CLEARLY_HIGHER * across * least)
            yield gap, search, search.promising(screened, np.where(usable, across * kv, NEVER_KV), density, count)

    def _facing_away(self, screened: ScreenedSites, gap: Gap) -> Mask:
        """Return the screened sites that lie on one end of a gap, and have the other end behind them."""
        boundaries, points = gap.geometry.graph.boundaries, gap.geometry.graph.specimen.mesh.points
        found = np.zeros(len(screened.numbers), bool)
        for end in (LIVE, EARTH):
            rows = np.flatnonzero(boundaries.bodies[screened.walls.facets] == end)
            other = points[boundaries.conductor_at == EARTH - end]
            nearest = other[KDTree(other, balanced_tree=False).query(screened.points[rows])[1]]
            found[rows] = dot(nearest - screened.points[rows], screened.normals[rows]) < 0
        return found

    def least_costs(self, screening: Screening) -> Floats:
        """Return the rough cost of each screened site's cheapest route through the gas, in kV of the source."""
        given = screening.screened, screening.density
        costs = [own.gas.rough_costs(*given) / self._voltages[gap] for gap, own in self._of_gap.items()]
        return np.asarray(np.vstack(costs).min(axis=0))

    def sparks(self, inceptions: Inceptions) -> list[Spark]:
        """Return a spark for each promising site of each search, and for the routes that need no site."""
        screened, chosen = inceptions.screening.screened, self.promising(inceptions.screening, inceptions.streamer_kv)
        wanted = [_Request(gap, search, row) for gap, search, rows in chosen for row in rows.tolist()]
        for gap, own in self._of_gap.items():
            wanted += [_Request(gap, each, None) for each in (own.gas, *own.solid_alone, *own.puncturing)]
        routes = self._routes(screened, wanted)
        # A route through free gas between like ends may have a weaker rival that ends on a plane.
        in_gas = [each for route, each in routes.items() if max(self._shapes[route][:2]) < 1 and not route.solids]
        routes |= self._with_shapes(
            (route, each)
            for each in in_gas
            if each.row is not None and self._sites.on_metal[screened.numbers[each.row]]
            for route in self._blunt_ends.routes(screened, each.row, each.gap)
        )
        first = inceptions.first_streamer()
        return [self._spark(route, each, inceptions, first) for route, each in routes.items()]

    def sparks_from(self, site: int, inception_kv: float) -> list[Spark]:
        screened = ScreenedSites(self._sites, np.array([site]))
        # A gliding spark runs from its site to one terminal only, so it cannot start between the two.
        usable = ((gap, each) for gap, each in self._searches if not each.surfaces)
        wanted = [_Request(gap, each, 0) for gap, each in usable if np.isfinite(each.legs(screened)[0]).all()]
        routes = self._routes(screened, wanted)
        return [Spark(route, self._shapes[route], inception_kv, "droplet", each.gap) for route, each in routes.items()]

    def _routes(self, screened: ScreenedSites, wanted: list[_Request]) -> dict[Route, _Request]:
        found = routes_of(screened, [(each.search, each.row) for each in wanted])
        return self._with_shapes(zip(found, wanted, strict=True))

    def _with_shapes(self, found: Iterable[tuple[Route | None, _Request]]) -> dict[Route, _Request]:
        """Return the routes that exist, and note their shapes."""
        routes = {route: each for route, each in found if route}
        new = [each for each in routes if each not in self._shapes]
        self._shapes |= shapes_of(new, self._sites.geometry, self.field, self._foils)
        return routes

    def _spark(self, route: Route, wanted: _Request, inceptions: Inceptions, first: Inception | None) -> Spark:
        """Return a route's spark. One over water has no site, so it takes the first streamer's, which is safe."""
        if (row := wanted.row) is not None:
            kind = self._sites.kinds[inceptions.screening.screened.numbers[row]]
            return Spark(route, self._shapes[route], float(inceptions.streamer_kv[row]), str(kind), wanted.gap)
        stands_in = first if route.length_in(Medium.WATER) else None
        return Spark(route, self._shapes[route], stands_in.kv_peak if stands_in else NEVER_KV, None, wanted.gap)
