"""The types and base classes that the tables of a case file share."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, Strict, model_validator

from fieldsim.case.materials import MATERIALS, Material, MaterialName
from geometries.shapes import Settings

# TOML has lists where the frozen model has tuples.
Number = Annotated[float, Strict()]
Pair = Annotated[tuple[Number, Number], Strict(False)]
Triple = Annotated[tuple[Number, Number, Number], Strict(False)]
Position = Annotated[tuple[Number, ...], Strict(False), Field(min_length=2, max_length=3)]
Direction = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]


class Section(Settings):
    alternatives: ClassVar[tuple[tuple[str, tuple[str, ...]], ...]] = ()
    """The keys that replace others, each with the keys that it replaces. They have no default."""

    @model_validator(mode="after")
    def _alternatives_exclude_each_other(self) -> Self:
        for key, others in self.alternatives:
            for other in others if getattr(self, key) is not None else ():
                # A key that only repeats its neutral default, such as a deposit of 0, is no contradiction.
                default = type(self).model_fields[other].default
                is_neutral = default in (0, "auto", None) and getattr(self, other) == default
                if other in self.model_fields_set and not is_neutral:
                    raise ValueError(f"{key} cannot be combined with {other}. Give only one of them.")
        return self


class Dielectric(Section):
    """An insulating solid."""

    material: MaterialName = Field("epoxy", description="The material, which sets the default properties.")
    permittivity: float | None = Field(
        None, ge=1, le=1000, description="Overrides the material's relative permittivity."
    )
    strength_kv_mm: float | None = Field(
        None,
        ge=0.1,
        le=1000,
        description="Overrides the material's short-time AC strength (rms) at a thickness of 1 mm.",
    )

    @property
    def properties(self) -> Material:
        """Return the material's properties, with those that this table overrides."""
        given = {name: value for name, value in self if value is not None and name in Material.__dataclass_fields__}
        return replace(MATERIALS[self.material], **given)
