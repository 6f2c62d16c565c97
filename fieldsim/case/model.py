"""Every key of a case file, declared once with its default, its range and its meaning."""

import math
import pathlib
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    Strict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from fieldsim.case.check_names import ARC, CHECKS
from fieldsim.case.materials import Material
from fieldsim.case.parts import Expression, Geometry
from fieldsim.case.series import LEVELS, standard_levels
from fieldsim.case.tables import Dielectric, Direction, Pair, Position, Section, Triple
from fieldsim.physics import water
from fieldsim.physics.pollution import Salt
from geometries.cap import Cap
from geometries.files.geometry_file import GeometryFile, read_file
from geometries.files.inventory import CONDUCTOR_ROLES, listed
from geometries.insulator.sizes import FittingSizes, Sheds
from geometries.shapes import Plate, Settings, Shape
from geometries.slab.ribs import Rib

MAX_DROPLETS = 500

# The tables that each kind of arrangement has. A case that names none of them is a slab.
ARRANGEMENTS = (("geometry",), ("insulator",), ("electrodes", "slab"))


def _plate_by_default(value: object) -> object:
    return {"shape": "plate", **value} if isinstance(value, dict) else value


def _printable(name: str) -> str:
    if not name.strip() or not name.isprintable():
        raise ValueError("must be one line of visible text.")
    return name


def _number_as_text(value: object) -> object:
    """Return a whole number as text. Other numbers are left to be refused, since 1.10 would become "1.1"."""
    return str(value) if type(value) is int else value


def _axis_or_vector(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(tuple(value) if isinstance(value, list) else value)
    except ValidationError:
        raise ValueError('is no direction. Use "x", "y" or "z", or a vector such as [0, 0, -1].') from None


Electrode = Annotated[Shape, BeforeValidator(_plate_by_default)]


class Electrodes(Section):
    gap_mm: float = Field(30.0, ge=0.1, le=2000, description="The distance between the electrodes' foremost points.")
    live: Electrode = Field(Plate(), description="The electrode at x < 0, which carries the voltage.")
    ground: Electrode = Field(Plate(), description="The earthed electrode, at x > 0.")
    contact_depth_mm: float = Field(
        0.05,
        ge=0,
        le=10,
        description="How far the electrodes are pressed into the slab. Less than 0.002 counts as 0.002.",
    )


class Slab(Dielectric):
    material: Literal["epoxy", "silicone", "ptfe", "glass", "porcelain", "none"] = Field(  # type: ignore[assignment]
        "epoxy", description='The slab\'s material. "none" removes the slab and leaves a free air gap.'
    )
    length_mm: float = Field(100.0, ge=1, le=2000, description="The slab's size along the gap (x).")
    width_mm: float = Field(100.0, ge=1, le=2000, description="The slab's size across the gap (y).")
    thickness_mm: float = Field(5.0, ge=0.2, le=500, description="The slab's thickness. Its top is at z = 0.")
    back_plane: bool = Field(False, description="Adds an earthed foil on the whole underside.")
    ribs: Annotated[tuple[Rib, ...], Strict(False)] = Field(
        (), max_length=50, description="Ribs and grooves, as [{ centre_mm = 0, width_mm = 3, height_mm = 5 }]."
    )


class Insulator(Dielectric):
    """A body of revolution about z, instead of [electrodes] and [slab]."""

    alternatives = (("profile_mm", ("height_mm", "diameter_mm", "sheds")),)

    height_mm: float = Field(130.0, ge=1, le=10_000, description="The height between the fittings, from z = 0.")
    diameter_mm: float = Field(50.0, ge=1, le=2000, description="The diameter of the core.")
    profile_mm: Annotated[tuple[Pair, ...], Strict(False), Field(max_length=2000)] | None = Field(
        None, description="The surface as [[r, z], ...] from the ground end. It replaces height, diameter and sheds."
    )
    up: Direction = Field(
        "z", description='Which direction is up, for rain. "x" lays the insulator on its side, and "-z" turns it over.'
    )
    sheds: Sheds = Sheds()
    live: FittingSizes = FittingSizes()
    ground: FittingSizes = FittingSizes()


class Surroundings(Section):
    kind: Literal["open", "earthed", "insulating"] = Field(
        "open",
        description='"open" puts earth at infinity. The others enclose the model in a cube, or in a cylinder for an '
        "air gap, an [insulator] or a flat drawing.",
    )
    half_width_mm: float = Field(150.0, gt=0, le=100_000, description="Half the width of the enclosure.")


class Air(Section):
    alternatives = (("dew_point_c", ("relative_humidity_percent",)), ("altitude_m", ("pressure_kpa",)))

    temperature_c: float = Field(25.0, ge=-40, le=100, description="The air's temperature.")
    relative_humidity_percent: float = Field(50.0, ge=0, le=100, description="The air's relative humidity.")
    dew_point_c: float | None = Field(None, ge=-80, le=100, description="The dew point, instead of the humidity.")
    pressure_kpa: float = Field(101.325, ge=10, le=500, description="The absolute air pressure.")
    altitude_m: float | None = Field(None, ge=-1000, le=15_000, description="The altitude, instead of the pressure.")
    speed_m_s: float = Field(0.0, ge=0, le=50, description="The wind speed along the surface, which speeds up dew.")

    @model_validator(mode="after")
    def _not_supersaturated(self) -> Self:
        if self.dew_point_c is not None and self.dew_point_c > self.temperature_c:
            raise ValueError(f"dew_point_c = {self.dew_point_c:g} is too high. Use at most temperature_c.")
        return self


class Condensation(Section):
    alternatives = (("heating_k", ("subcooling_k",)),)

    subcooling_k: float = Field(0.0, ge=-100, le=60, description="How much colder the surface is than the air.")
    heating_k: float | None = Field(
        None,
        ge=0,
        le=100,
        description="How much warmer than the air the surface is kept, instead. The power [W/m²] is reported.",
    )
    duration_s: float = Field(28_800.0, ge=0, le=1e7, description="How long dew has been forming; by default a night.")
    time_constant_s: float = Field(
        7200.0, ge=0, le=1e7, description="The time by which the surface lags the air's temperature, in a weather log."
    )

    @property
    def colder_k(self) -> float:
        return self.subcooling_k if self.heating_k is None else -self.heating_k


class Droplets(Section):
    alternatives = (("volume_ul", ("radius_mm",)),)

    count: int = Field(0, ge=0, le=MAX_DROPLETS, description="The number of droplets.")
    radius_mm: float = Field(1.5, ge=0.05, le=20, description="The radius of the circle that a droplet wets.")
    volume_ul: float | None = Field(None, ge=0.001, le=5000, description="A droplet's volume, instead of its radius.")
    contact_angle_deg: float = Field(70.0, ge=10, le=170, description="The contact angle, through the water.")
    conductivity_s_m: float = Field(0.01, ge=0, le=100, description="The water's conductivity before salt dissolves.")
    layout: Literal["line", "random", "anywhere"] = Field(
        "line",
        description='The droplets lie evenly along the path or at random. "anywhere" puts one at the worst place.',
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The seed of the random layout.")
    positions_mm: Annotated[tuple[Position, ...], Strict(False), Field(max_length=MAX_DROPLETS)] | None = Field(
        None,
        description="Points on the surface as [[x, y, z], ...], instead of a count. A slab or section takes pairs.",
    )

    @property
    def cap(self) -> Cap:
        angle = math.radians(self.contact_angle_deg)
        return Cap(self.radius_mm, angle) if self.volume_ul is None else Cap.of_volume(self.volume_ul, angle)

    @property
    def meshed(self) -> int:
        """The number of droplets that are part of the mesh."""
        return len(self.positions_mm or ()) or self.count * (self.layout != "anywhere")

    @model_validator(mode="after")
    def _positions_stand_alone(self) -> Self:
        if self.layout == "anywhere" and self.count > 1:
            raise ValueError(f'count = {self.count}, but layout = "anywhere" is one drop. Remove count or layout.')
        if self.positions_mm is None:
            return self
        if "count" in self.model_fields_set and self.count != len(self.positions_mm):
            raise ValueError(f"count = {self.count}, but positions_mm has {len(self.positions_mm)}. Remove count.")
        if self.layout != "line":
            raise ValueError(f'positions_mm cannot be combined with layout = "{self.layout}". Give only one of them.')
        if len(set(self.positions_mm)) < len(self.positions_mm):
            raise ValueError("positions_mm has the same position twice. Remove one.")
        return self


class Rain(Section):
    """Without this table there is no rain. The defaults are those of the standard wet test."""

    rate_mm_min: float = Field(
        water.STANDARD_RATE, ge=0, le=50, description="The rainfall on level ground; 1 mm/min is 60 mm/h."
    )
    conductivity_s_m: float = Field(
        water.STANDARD_CONDUCTIVITY, ge=1e-6, le=10, description="The rain's conductivity. 0.01 S/m is 100 Ω·m."
    )
    angle_deg: float = Field(water.STANDARD_ANGLE, ge=0, le=90, description="The rain's angle from the vertical.")
    azimuth_deg: float | None = Field(
        None,
        ge=-360,
        le=360,
        description="The side that the rain comes from: 0 is +x if z is up. By default it comes from every side.",
    )


class DryBand(Section):
    centre_mm: float = Field(0.0, description="The x of the band's centre.")
    width_mm: float = Field(2.0, ge=0.1, description="The band's size along x. It runs across the whole slab.")


class Pollution(Section):
    alternatives = (("conductance_s", ("esdd_mg_cm2", "nsdd_mg_cm2", "state")),)

    esdd_mg_cm2: float = Field(0.0, ge=0, le=10, description="The equivalent salt deposit density.")
    nsdd_mg_cm2: float = Field(0.0, ge=0, le=50, description="The non-soluble deposit density.")
    salt: Salt = Field("sea", description='Sea salt wets gradually from 40 % humidity; "nacl" stays dry up to 75 %.')
    state: Literal["auto", "wet", "dry"] = Field(
        "auto", description='Whether the layer is wet. "auto" follows the humidity at the surface.'
    )
    conductance_s: float | None = Field(
        None, ge=0, le=0.1, description="A measured layer conductance, instead of the deposits and the state."
    )
    wettability_class: int | None = Field(
        None, ge=1, le=7, description="From 1, where water stands in beads, to 7, a film. By default the material's."
    )
    dry_bands: Annotated[tuple[DryBand, ...], Strict(False)] = Field(
        (), max_length=10, description="Strips without film, as [{ centre_mm = 0, width_mm = 2 }]."
    )


def _not_direct(waveform: object) -> object:
    if str(waveform).lower() == "dc":
        raise ValueError(
            "is not modelled yet. Under direct voltage the field is set by the solids' conductivities and by the "
            'charge that gathers on them. Use "ac", "impulse" or "switching".'
        )
    return waveform


class Source(Section):
    waveform: Annotated[Literal["ac", "impulse", "switching"], BeforeValidator(_not_direct)] = Field(
        "ac", description="The voltage is AC, the standard lightning impulse, or the standard switching impulse."
    )
    polarity: Literal["worse", "positive", "negative"] = Field(
        "worse", description="The polarity of the live conductor under an impulse."
    )
    ramp_kv_s: float | None = Field(
        None,
        ge=1e-4,
        le=1000,
        description="The rate of rise (rms) of an AC ramp test. Without it the voltage is held, as in service.",
    )
    frequency_hz: float = Field(50.0, ge=0.1, le=1e6, description="The frequency of an AC voltage.")
    voltage_kv: float | None = Field(
        None,
        ge=1e-6,
        le=10_000,
        description="The applied voltage: rms for AC, peak for an impulse. By default the rating's service voltage.",
    )


class Limit(Section):
    """The user's own limit on the field of the clean, dry part. Its name in [rating.limits] names its check."""

    region: str | None = Field(None, description='The solid in which the field is limited, or "air".')
    surface: str | None = Field(None, description="The conductor or solid on whose surface it is limited, instead.")
    kv_mm: float = Field(gt=0, le=1000, description="The highest field allowed, rms, at the service voltage.")
    over_mm: float | None = Field(
        None, ge=0.01, le=1000, description="Limits the mean over this length, instead of the peak."
    )

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.region is None) == (self.surface is None):
            raise ValueError("region or surface must name a part. Give exactly one of them.")
        return self


class Rating(Section):
    """The voltages that the part must withstand. This table adds the checks and a verdict."""

    highest_kv: float | None = Field(
        None, ge=0.1, le=1200, description="Um, between phases. It sets the next three from the standard series."
    )
    service_kv: float | None = Field(
        None, ge=0.01, le=2000, description="The service voltage, rms to earth. By default Um / √3."
    )
    ac_withstand_kv: float | None = Field(
        None, ge=0.01, le=5000, description="The AC test voltage (rms), clean and dry."
    )
    impulse_withstand_kv: float | None = Field(
        None, ge=0.01, le=10_000, description="The lightning impulse test voltage (peak), clean and dry."
    )
    switching_withstand_kv: float | None = Field(
        None,
        ge=0.01,
        le=10_000,
        description="The switching impulse test voltage (peak), clean and dry. It is needed for Um above 245 kV.",
    )
    outdoor: bool = Field(False, description="Adds the withstand test in rain, and the check on drop corona.")
    limits: dict[str, Limit] = Field(
        {}, max_length=50, description='Further checks by name, as in { resin = { region = "Resin", kv_mm = 2 } }.'
    )

    @property
    def voltages(self) -> tuple[float | None, float | None, float | None]:
        """The service voltage and the AC test voltage [kV rms], and the lightning test voltage [kV peak]."""
        if not self.highest_kv:
            return self.service_kv, self.ac_withstand_kv, self.impulse_withstand_kv
        service = self.highest_kv / math.sqrt(3)
        ac, impulse = standard_levels(self.highest_kv)
        return self.service_kv or service, self.ac_withstand_kv or ac, self.impulse_withstand_kv or impulse

    @model_validator(mode="after")
    def _has_a_voltage(self) -> Self:
        if self.limits and not self.voltages[0]:
            raise ValueError("limits apply at the service voltage. Give rating.service_kv or rating.highest_kv.")
        if not (any(self.voltages) or self.switching_withstand_kv):
            raise ValueError("highest_kv is missing. Give it, or the voltages that it would set.")
        if self.highest_kv and not all(self.voltages):
            raise ValueError(
                f"highest_kv = {self.highest_kv:g} is past the standard series, which ends at {max(LEVELS):g}. "
                "Give ac_withstand_kv and impulse_withstand_kv too."
            )
        return self


class Path(Section):
    height_mm: float = Field(
        0.25, ge=0.02, le=100, description="The path's height above the surface, where the field is singular."
    )


class Mesh(Section):
    accuracy: Literal["coarse", "normal", "fine"] = Field(
        "normal", description="Sets the error to aim for, and cells of 1.5, 1 or 0.65 times the normal size."
    )
    order: int | None = Field(
        None,
        ge=2,
        le=3,
        description="The element order, which sets the cell size. By default 3, or 2 for ribs or a large mesh file.",
    )


class Cut(Section):
    """A plane on which the report shows the field."""

    through_mm: Triple = Field(description="A point of the plane, as [x, y, z].")
    normal: Annotated[Literal["x", "y", "z"] | Triple, WrapValidator(_axis_or_vector)] = Field(
        description='The plane\'s normal: an axis such as "y", or a vector.'
    )

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if not any(self.normal):
            raise ValueError("normal is [0, 0, 0]. Give an axis, or a vector that has a length.")
        return self


class Report(Section):
    """The title block and the cuts of a case's report. None of it changes a result."""

    title: str | None = Field(None, max_length=300, description="The title. By default the case's name.")
    author: str | None = Field(None, max_length=300, description="Who prepared the report.")
    revision: Annotated[str | None, BeforeValidator(_number_as_text)] = Field(
        None, max_length=300, description='The report\'s revision, such as "B".'
    )
    cuts: Annotated[tuple[Cut, ...], Strict(False)] = Field(
        (), max_length=8, description='Planes to show, as [{ through_mm = [0, 0, 230], normal = "y" }].'
    )


class Case(Settings):
    """A whole case file: one arrangement in one weather, with its voltage and its rating."""

    name: Annotated[str, AfterValidator(_printable)] = Field(
        "case",
        max_length=200,
        description="The name of the case and of its result's folder. By default the file's name.",
    )
    parameters: dict[str, Expression] = Field(
        {}, max_length=200, description="Numbers or expressions by name, for the lengths of a drawing."
    )
    electrodes: Electrodes = Electrodes()
    slab: Slab = Slab()
    insulator: Insulator | None = None
    geometry: Geometry | None = None
    surroundings: Surroundings = Surroundings()
    air: Air = Air()
    condensation: Condensation = Condensation()
    droplets: Droplets = Droplets()
    rain: Rain | None = None
    pollution: Pollution = Pollution()
    source: Source = Source()
    rating: Rating | None = None
    path: Path = Path()
    mesh: Mesh = Mesh()
    report: Report = Report()
    _folder: pathlib.Path = PrivateAttr(pathlib.Path())
    """The folder from which a relative `geometry.file` is found."""
    _file: GeometryFile | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _one_arrangement(self) -> Self:
        given = [table for tables in ARRANGEMENTS for table in tables if table in self.model_fields_set]
        if len(given) > 1 and given[0] != "electrodes":
            raise ValueError(f"[{given[0]}] cannot be combined with [{given[1]}]. Give only one of them.")
        return self

    @model_validator(mode="after")
    def _parameters_need_a_drawing(self) -> Self:
        if self.parameters and not (self.geometry and self.geometry.drawn):
            raise ValueError("[parameters] give the lengths of drawn parts, and this case draws none. Remove them.")
        return self

    @model_validator(mode="after")
    def _limits_name_parts(self) -> Self:
        roles = self.geometry.roles if self.geometry else {"live": "live", "ground": "ground"}
        roles = {"air": "air"} | roles | dict.fromkeys(self.materials, "solid")
        for name, limit in self.rating.limits.items() if self.rating else ():
            if name in (*CHECKS, ARC, "verdict") or not (name.strip() and name.isprintable()):
                raise ValueError(f"rating.limits: {name!r} cannot name a check of your own. Choose another name.")
            key, part = ("region", limit.region) if limit.surface is None else ("surface", limit.surface)
            kinds = ("solid", "air") if key == "region" else ("solid", *CONDUCTOR_ROLES)
            if part not in (known := [each for each, role in roles.items() if role in kinds]):
                hint = " A conductor has no field inside, so use surface." * (roles.get(part or "") in CONDUCTOR_ROLES)
                raise ValueError(f"rating.limits.{name}.{key} = {part!r} is not allowed. Use {listed(known)}.{hint}")
        return self

    @model_validator(mode="after")
    def _an_impulse_has_no_phase(self) -> Self:
        phases = self.geometry.phases if self.geometry and self.source.waveform != "ac" else {}
        if turned := [name for potential, names in phases.items() if potential.imag for name in names]:
            raise ValueError(
                f'source.waveform = "{self.source.waveform}" has no phase, but geometry.parts gives one to '
                f"{listed(turned)}. Use a phase_deg of 0 or 180, or earth the other phases. Under "
                '"ac", a [rating] tests each phase in turn by itself, with the impulses too.'
            )
        return self

    @property
    def geometry_file(self) -> GeometryFile:
        """The geometry file. It is read once, and cases that are derived from this one share it."""
        assert self.geometry and self.geometry.file is not None
        self._file = self._file or read_file(self._folder / self.geometry.file)
        return self._file

    def with_file_unread(self) -> Self:
        """Return a copy of the case that reads its geometry file again."""
        fresh = self.model_copy()
        fresh._file = None
        return fresh

    @property
    def applied_kv(self) -> float | None:
        """The source's voltage [kV], or else under AC the rating's service voltage."""
        in_service = self.rating.voltages[0] if self.rating and self.source.waveform == "ac" else None
        return self.source.voltage_kv or in_service

    @property
    def potentials(self) -> tuple[complex, ...]:
        """The distinct potentials of the live parts, at 1 V of the source."""
        return tuple(self.geometry.phases) if self.geometry else (1 + 0j,)

    @property
    def is_air_gap(self) -> bool:
        return self.slab.material == "none"

    @property
    def materials(self) -> dict[str, Material]:
        """Return the properties of each solid, by the name of its region."""
        solids: dict[str, Dielectric]
        if self.geometry:
            solids = {**self.geometry.solids}
        elif self.insulator:
            solids = {"insulator": self.insulator}
        else:
            solids = {} if self.is_air_gap else {"slab": self.slab}
        materials = {name: solid.properties for name, solid in solids.items()}
        for name, solid in solids.items():
            if self.pollution.wettability_class and not getattr(solid, "wettability_class", None):
                materials[name] = replace(materials[name], wettability_class=self.pollution.wettability_class)
        return materials

    def resolved(self) -> dict[str, Any]:
        """Return a loadable document with the value in force for every key, or None where another key replaces it."""
        document = self.model_dump(mode="json")
        for name, section in self:
            for key, others in getattr(section, "alternatives", ()):
                if getattr(section, key) is not None:
                    document[name] |= dict.fromkeys(others)
        own = next(tables for tables in ARRANGEMENTS if getattr(self, tables[0]))
        for table in {table for tables in ARRANGEMENTS for table in tables} - set(own):
            del document[table]
        for table in ("parameters", "rain", "rating"):
            if not getattr(self, table):
                del document[table]
        if self.geometry and self.geometry.file:
            path = (self._folder / self.geometry.file).absolute()
            document["geometry"] |= {"file": str(path), "sha256": self.geometry_file.sha256}
        elif not (self.geometry or self.is_air_gap):
            document[own[-1]]["permittivity"] = (self.insulator or self.slab).properties.permittivity
        if self.droplets.positions_mm is not None:
            document["droplets"]["count"] = len(self.droplets.positions_mm)
        return document
