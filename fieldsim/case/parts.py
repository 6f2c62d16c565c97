"""The table [geometry]: a file or a drawing, and what each of its parts is."""

import cmath
import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, Strict, model_serializer, model_validator

from fieldsim.case.materials import MATERIALS
from fieldsim.case.tables import Dielectric, Direction, Section

PART_ROLES = ("live", "ground", "floating", "air", "insulating", "symmetry", "ignore")
SHAPE_KEYS = ("rectangle_mm", "circle_mm", "polygon_mm", "line_mm")
MAX_POINTS = 2000


def _number_or_text(value: object) -> object:
    if not isinstance(value, str) and (type(value) not in (int, float) or not abs(value) < 1e300):  # type: ignore[arg-type]
        raise ValueError('is not allowed. Write a number, or an expression in quotes such as "outer + 2".')
    return value


Expression = Annotated[float | str, BeforeValidator(_number_or_text)]
Expressions = Annotated[tuple[Expression, ...], Strict(False)]
Points = Annotated[tuple[Annotated[Expressions, Field(min_length=2, max_length=3)], ...], Strict(False)]


class Repeat(Section):
    """In the lengths of a repeated part, `i` counts the copies from 0."""

    count: Expression = Field(description="The number of copies, including the first.")
    step_mm: Annotated[Expressions, Field(min_length=2, max_length=2)] = Field(
        (0.0, 0.0), description="The shift from one copy to the next, as [x, y]."
    )


class Drawn(Section):
    """The shape of a part that is drawn in the case. Each length is a number, or an expression of the parameters."""

    rectangle_mm: Annotated[Expressions, Field(min_length=4, max_length=4)] | None = Field(
        None, description="The lower left and the upper right corner, as [x0, y0, x1, y1]."
    )
    circle_mm: Annotated[Expressions, Field(min_length=3, max_length=3)] | None = Field(
        None, description="The centre and the radius, as [x, y, radius]."
    )
    polygon_mm: Annotated[Points, Field(min_length=3, max_length=MAX_POINTS)] | None = Field(
        None, description="The corners, as [[x, y], ...]. A third number is that corner's own radius."
    )
    line_mm: Annotated[Points, Field(min_length=2, max_length=MAX_POINTS)] | None = Field(
        None, description="The points of a foil, written like polygon_mm. A foil is open and has no thickness."
    )
    corner_radius_mm: Expression | None = Field(None, description="Rounds every corner that is not on the axis.")
    repeat: Repeat | None = None

    @property
    def shape_key(self) -> str:
        """The key that gives the part's shape. It is empty for a part of a file."""
        return next((key for key in SHAPE_KEYS if getattr(self, key)), "")

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        given = [key for key in Drawn.model_fields if getattr(self, key) is not None]
        if len(given) > 1 and given[1] in SHAPE_KEYS:
            raise ValueError(f"{given[0]} cannot be combined with {given[1]}. Draw each shape as a part of its own.")
        if given and not self.shape_key:
            raise ValueError(f"{given[0]} needs a shape. Give the part one of {', '.join(SHAPE_KEYS)}.")
        if self.circle_mm and "corner_radius_mm" in given:
            raise ValueError("corner_radius_mm cannot be combined with circle_mm, which has no corners. Remove it.")
        return self

    @model_serializer(mode="wrap")
    def _only_its_own_shape(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        dumped = serialize(self)
        return {key: value for key, value in dumped.items() if value is not None or key not in Drawn.model_fields}


class Part(Drawn, Dielectric):
    """A solid part of a [geometry]. Each property defaults to that of its material."""

    wettability_class: int | None = Field(
        None, ge=1, le=7, description="The class of this part's surface. It overrides pollution.wettability_class."
    )


class Conductor(Drawn):
    """A metal part of a [geometry]. The potential of a live one is the source's voltage times its amplitude."""

    role: Literal["live", "ground", "floating", "air", "ignore"] = Field(
        "live", description='The part\'s role. A drawn part with "air" is a hole or a void.'
    )
    phase_deg: float = Field(0.0, ge=-720, le=720, description="A live part's phase, such as 0, 120 or 240.")
    amplitude: float = Field(1.0, ge=0, le=100, description="A live part's share of the source's voltage.")

    @model_validator(mode="after")
    def _only_a_live_part_has_a_potential(self) -> Self:
        if self.role != "live" and (self.phase_deg, self.amplitude) != (0, 1):
            raise ValueError(f'role = "{self.role}" has no phase or amplitude. Remove those, or make the part live.')
        return self


SOLID_KEYS, METAL_KEYS = (kind.model_fields.keys() - Drawn.model_fields for kind in (Part, Conductor))


def _known_role(value: object) -> object:
    given = value if isinstance(value, dict) else {}
    if given.get("material") == "air":
        value = given = {"role" if key == "material" else key: each for key, each in given.items()}
    solid, metal = ([key for key in given if key in keys] for keys in (SOLID_KEYS, METAL_KEYS))
    if given and given.keys() <= Drawn.model_fields.keys():
        raise ValueError('role is missing. Say what the part is, as in role = "live" or material = "epoxy".')
    if solid and metal:
        raise ValueError(f"{solid[0]} cannot be combined with {metal[0]}. A part is either a solid or a conductor.")
    if isinstance(value, Conductor) or metal:
        return Conductor.model_validate(value)
    if isinstance(value, dict | Part):
        return Part.model_validate(value)
    if value not in (words := (*PART_ROLES, *MATERIALS)):
        raise ValueError(f"is not a role. Use one of {', '.join(words)}, or {{ permittivity = 3.8 }}.")
    return value


class Geometry(Section):
    """The user's own CAD, mesh or drawing, instead of [electrodes], [slab] and [insulator]."""

    alternatives = (("depth_mm", ("axis",)),)

    file: str | None = Field(
        None, description="A STEP, BREP, DXF or Gmsh .msh file, relative to the case file. Omit it to draw the parts."
    )
    unit: Literal["m", "cm", "mm", "in"] | None = Field(
        None, description="The file's unit of length. It overrides the file's header, and is required if that has none."
    )
    axis: Literal["x", "y", "z"] | None = Field(None, description="Revolves a flat drawing or mesh about this axis.")
    axis_at: float | None = Field(
        None, description="The axis's position in a DXF file, in the file's unit. By default its centre line, or 0."
    )
    depth_mm: Expression | None = Field(None, description="Makes a flat drawing or mesh a planar section this deep.")
    up: Direction | None = Field(
        None, description="Which direction is up, for rain. By default z, a section's axis, or a planar section's top."
    )
    sha256: str | None = Field(
        None, description="The file's checksum. A changed file is refused. Results and models record it."
    )
    parts: dict[str, Annotated[str | Part | Conductor, BeforeValidator(_known_role)]] = Field(
        {}, max_length=1000, description='What each part is, as in { HV = "live", Body = "epoxy" }.'
    )
    cut_ends_mm: Points = Field(
        (), max_length=100, description="Points where a conductor was cut short. Those ends start no discharge."
    )

    @model_validator(mode="after")
    def _a_file_or_a_drawing(self) -> Self:
        if self.file is None and not self.drawn:
            raise ValueError(
                'file is missing. Name a STEP, BREP, DXF or .msh file, as in file = "post.step", or draw the parts, as '
                'in Core = { role = "live", circle_mm = [0, 0, 6] }.'
            )
        if self.file is not None and self.drawn:
            raise ValueError(
                f"file cannot be combined with drawn parts, such as {next(iter(self.drawn))}. Give only one."
            )
        if self.drawn and (self.unit not in (None, "mm") or self.sha256):
            raise ValueError(f"{'sha256' if self.sha256 else 'unit'} is for a file, and a drawing is in mm. Remove it.")
        if self.axis_at is not None and not (self.axis and (self.file or "").lower().endswith(".dxf")):
            raise ValueError("axis_at places the geometry.axis of a DXF file, and this case has none. Remove it.")
        return self

    @property
    def drawn(self) -> dict[str, Drawn]:
        return {name: each for name, each in self.parts.items() if isinstance(each, Drawn) and each.shape_key}

    @property
    def solids(self) -> dict[str, Part]:
        parts = {name: Part(material=each) if each in tuple(MATERIALS) else each for name, each in self.parts.items()}  # type: ignore[arg-type]
        return {name: each for name, each in parts.items() if isinstance(each, Part)}

    @property
    def roles(self) -> dict[str, str]:
        """Return each part's role. Any material is "solid", and a live part with no amplitude is "ground"."""
        roles = {}
        for name, part in self.parts.items():
            role = str(part if part in PART_ROLES else getattr(part, "role", "solid"))
            roles[name] = "ground" if getattr(part, "amplitude", 1) == 0 else role
        return roles

    @property
    def phases(self) -> dict[complex, tuple[str, ...]]:
        """Return the live parts by their potential at 1 V of the source. An angle that all share counts as 0."""
        live = [(name, self.parts[name]) for name, role in self.roles.items() if role == "live"]
        parts = {name: each if isinstance(each, Conductor) else Conductor() for name, each in live}
        is_shared = len({round(each.phase_deg % 360, 6) for each in parts.values()}) == 1
        found: dict[complex, tuple[str, ...]] = {}
        for name, each in parts.items():
            phasor = cmath.rect(each.amplitude, 0.0 if is_shared else math.radians(each.phase_deg))
            phasor = complex(round(phasor.real, 9) + 0.0, round(phasor.imag, 9) + 0.0)
            found[phasor] = (*found.get(phasor, ()), name)
        return found
