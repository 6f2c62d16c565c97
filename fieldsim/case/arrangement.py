"""Building the geometric arrangement that a case describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fieldsim.case import model
from fieldsim.case.drawing import drawing_of
from fieldsim.case.expressions import evaluated, parameter_values
from fieldsim.case.model import Case
from fieldsim.case.parts import Drawn, Geometry
from fieldsim.errors import InputError, SolveError, located
from fieldsim.versions import digest
from geometries import drawings, files, imported
from geometries.air_gap import AirGap
from geometries.arrangement import Arrangement
from geometries.errors import GeometryError, MeshError
from geometries.files.geometry_file import GeometryFile
from geometries.files.inventory import Inventory
from geometries.imported.arrangement import Imported
from geometries.imported.cad import ImportedCad, inventory_of
from geometries.imported.mesh import ImportedMesh
from geometries.insulator.arrangement import Insulator
from geometries.insulator.sizes import profile_surface
from geometries.slab.arrangement import Slab
from geometries.slab.droplets import DropletLayout, at_random, on_line
from geometries.slab.electrodes import placed

COARSENESS = {"coarse": 1.5, "normal": 1.0, "fine": 0.65}
DEPTH_RANGE_MM = (0.01, 1e7)
# Each droplet adds about a thousand cells to the mesh.
MAX_CURVED_DROPLETS = 100


@contextmanager
def geometry_errors() -> Iterator[None]:
    """Turn the errors that `geometries` raises inside into fieldsim's own errors."""
    try:
        yield
    except GeometryError as error:
        raise InputError(str(error)) from None
    except MeshError as error:
        raise SolveError(str(error)) from error


def arrangement_of(case: Case) -> Arrangement:
    """Return the arrangement of a case. Its own `check` has not been called yet."""
    shared: dict[str, Any] = {
        "surroundings": case.surroundings.kind,
        "enclosure": None if case.surroundings.kind == "open" else case.surroundings.half_width_mm,
        "coarseness": COARSENESS[case.mesh.accuracy],
        # Paths over ribs follow the nodes of the cells, and would be inaccurate on large cubic cells.
        "order": case.mesh.order or (2 if case.slab.ribs else 3),
    }
    if case.insulator or case.geometry:
        _refuse(case, "Dry bands can be given only on a [slab], so this case cannot have", ("pollution.dry_bands",))
        shared["path_height"] = case.path.height_mm
        _check_curved_droplets(case)
    if case.insulator:
        return _insulator(case.insulator, shared)
    if case.geometry:
        return _imported(case, case.geometry, shared)
    e = case.electrodes
    if case.is_air_gap:
        _refuse(case, 'slab.material = "none" is a free air gap, with no surface for', _ON_A_SURFACE)
        if case.droplets.layout == "anywhere":
            raise InputError('slab.material = "none" is a free air gap, with no surface for a drop. Remove [droplets].')
        return AirGap(gap=e.gap_mm, live=e.live, ground=e.ground, **shared)
    ribs = tuple(sorted((rib for rib in case.slab.ribs if rib.height_mm), key=lambda rib: rib.span))
    bands = ((b.centre_mm - b.width_mm / 2, b.centre_mm + b.width_mm / 2) for b in case.pollution.dry_bands)
    return Slab(
        gap=e.gap_mm,
        live=e.live,
        ground=e.ground,
        contact_depth=e.contact_depth_mm,
        size=(case.slab.length_mm, case.slab.width_mm, case.slab.thickness_mm),
        ribs=ribs,
        back_plane=case.slab.back_plane,
        droplets=_droplets(case, tuple(rib.span for rib in ribs)),
        dry_bands=tuple(sorted(bands)),
        path_height=case.path.height_mm,
        **shared,
    )


def _check_curved_droplets(case: Case) -> None:
    if (count := case.droplets.meshed) and case.geometry and case.geometry.depth_mm is not None:
        raise InputError(
            "droplets: a planar section stands for a part that is the same at every depth, so no droplets can be "
            'meshed into it. Use droplets.layout = "anywhere", which tries one drop at every place.'
        )
    if count and case.geometry and case.geometry.file and case.geometry_file.kind == "msh":
        raise InputError(
            f"droplets: {case.geometry.file} is a finished mesh, so no droplets can be meshed into it. Use "
            'droplets.layout = "anywhere", which needs no new mesh, or give the part as STEP or BREP.'
        )
    if count > MAX_CURVED_DROPLETS:
        raise InputError(
            f"droplets: {count} are past the limit of {MAX_CURVED_DROPLETS} on a part that is no slab. Use fewer, or "
            'droplets.layout = "anywhere".'
        )


def _insulator(sizes: model.Insulator, shared: dict[str, Any]) -> Insulator:
    if sizes.profile_mm is None:
        surface, base, upright = sizes.sheds.surface(sizes.height_mm, sizes.diameter_mm), 0.0, True
    else:
        surface, base, upright = profile_surface(sizes.profile_mm)
    live = sizes.live.fitting("insulator.live", surface, surface[-1])
    ground = sizes.ground.fitting("insulator.ground", surface, surface[0])
    return Insulator(surface=surface, live=live, ground=ground, base=base, upright=upright, **shared)


def file_inventory(file: GeometryFile) -> Inventory:
    if file.kind == "dxf":
        return drawings.areas.picture_of(file.name, files.read_dxf(file.name, file.content))
    return imported.msh.read_mesh(file).inventory if file.kind == "msh" else inventory_of(file)


def _cut_ends(geometry: Geometry, values: dict[str, float]) -> tuple[tuple[float, ...], ...]:
    """Return the cut ends as points in 3D [mm]. Two numbers give a point in the plane z = 0."""
    with located("geometry.cut_ends_mm"):
        return tuple(tuple(evaluated(each, values) for each in (*place, 0.0)[:3]) for place in geometry.cut_ends_mm)


def _imported(case: Case, geometry: Geometry, shared: dict[str, Any]) -> Imported:
    phases = tuple(geometry.phases.values())
    values = parameter_values(case.parameters)
    shared |= {"phases": phases if len(phases) > 1 else (), "cut_ends": _cut_ends(geometry, values)}
    shared |= {"parts": tuple(geometry.roles.items()), "axis": geometry.axis, "depth": _depth(geometry, values)}
    if geometry.file is None:
        # The digest covers the expressions and not their values, so it is the same for all values of the parameters.
        shapes = [(name, each.model_dump(include=set(Drawn.model_fields))) for name, each in geometry.drawn.items()]
        file = GeometryFile("drawing", digest(shapes), "the drawing", b"")
        return drawings.arrangement.DrawnSection(file=file, unit="mm", drawing=drawing_of(geometry, values), **shared)
    file = case.geometry_file
    if geometry.sha256 not in (None, file.sha256):
        raise InputError(
            f"geometry.file: {geometry.file} has changed since this case was stored. "
            "Bring the old file back, or remove geometry.sha256 to use the new one."
        )
    shared |= {"file": file, "unit": geometry.unit}
    if file.kind == "dxf":
        drawing = files.read_dxf(file.name, file.content)
        return drawings.arrangement.DrawnSection(drawing=drawing, axis_at=geometry.axis_at, **shared)
    if file.kind == "msh":
        shared |= {"enclosure": None, "order": case.mesh.order or ImportedMesh.usual_order(file)}
    return (ImportedMesh if file.kind == "msh" else ImportedCad)(**shared)


def up_of(case: Case) -> str:
    """Return the direction that is up for the rain, such as "z" or "-x"."""
    if not (geometry := case.geometry):
        return case.insulator.up if case.insulator else "z"
    if geometry.up or geometry.depth_mm is None:
        return geometry.up or geometry.axis or "z"
    with geometry_errors():
        arrangement = arrangement_of(case)
        assert isinstance(arrangement, Imported) and arrangement.placement
        return "xyz"[int(arrangement.placement.frame[1].argmax())]


def _depth(geometry: Geometry, values: dict[str, float]) -> float:
    if geometry.depth_mm is None:
        return 0.0
    with located("geometry.depth_mm"):
        depth = evaluated(geometry.depth_mm, values)
        low, high = DEPTH_RANGE_MM
        if not low <= depth <= high:
            raise InputError(f"{depth:g} mm is not allowed. Use {low:g} to {high:g}.")
    return depth


_ON_A_SURFACE = (
    "slab.permittivity",
    "slab.strength_kv_mm",
    "slab.ribs",
    "slab.back_plane",
    "condensation.subcooling_k",
    "condensation.heating_k",
    "pollution.esdd_mg_cm2",
    "pollution.nsdd_mg_cm2",
    "pollution.conductance_s",
    "pollution.dry_bands",
    "droplets.count",
    "droplets.positions_mm",
)


def _refuse(case: Case, reason: str, keys: tuple[str, ...]) -> None:
    if given := [key for key in keys if getattr(getattr(case, key.partition(".")[0]), key.partition(".")[2])]:
        raise InputError(f"{reason} {' and '.join(given)}. Remove that or set it to 0.")


def _droplets(case: Case, ribs: tuple[tuple[float, float], ...]) -> DropletLayout:
    d, e, cap = case.droplets, case.electrodes, case.droplets.cap
    # Without droplets, their size must not make two arrangements differ.
    if not d.meshed:
        return DropletLayout()
    if d.positions_mm is not None:
        if off_slab := [list(each) for each in d.positions_mm if any(each[2:])]:
            raise InputError(f"droplets.positions_mm: {off_slab[0]} is not on the slab, whose top is z = 0.")
        positions = tuple((x, y) for x, y, *_ in d.positions_mm)
    elif d.layout == "line":
        positions = on_line(d.count, e.gap_mm)
    else:
        electrodes = placed(e.live, e.ground, e.gap_mm, e.contact_depth_mm)
        slab = (case.slab.length_mm, case.slab.width_mm)
        positions = at_random(d.count, d.seed, cap.reach, electrodes, slab, ribs)
    return DropletLayout(cap.radius, cap.angle, positions)
