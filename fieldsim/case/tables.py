"""What the tables of a case file share."""

from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, Strict, model_validator

from fieldsim.case.materials import MATERIALS, Material, MaterialName
from geometries.shapes import Settings

# TOML has lists where the frozen model has tuples.
Pair = Annotated[tuple[Annotated[float, Strict()], Annotated[float, Strict()]], Strict(False)]
Triple = Annotated[
    tuple[Annotated[float, Strict()], Annotated[float, Strict()], Annotated[float, Strict()]], Strict(False)
]
Position = Annotated[tuple[Annotated[float, Strict()], ...], Strict(False), Field(min_length=2, max_length=3)]
Direction = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]


class Section(Settings):
    alternatives: ClassVar[tuple[tuple[str, tuple[str, ...]], ...]] = ()
    """Keys without a default, each with the keys that it stands instead of."""

    @model_validator(mode="after")
    def _one_way_only(self) -> Self:
        for key, others in self.alternatives:
            for other in others if getattr(self, key) is not None else ():
                # Spelling out that there is no deposit contradicts nothing.
                default = type(self).model_fields[other].default
                idle = default in (0, "auto", None) and getattr(self, other) == default
                if other in self.model_fields_set and not idle:
                    raise ValueError(f"{key} stands instead of {other}. Give only one of them.")
        return self


class Dielectric(Section):
    """An insulating solid."""

    material: MaterialName = Field("epoxy", description="Sets the properties of the solid.")
    permittivity: float | None = Field(None, ge=1, le=1000, description="Relative; overrides the material's.")
    strength_kv_mm: float | None = Field(
        None, ge=0.1, le=1000, description="Short-time AC strength at 1 mm, rms; overrides the material's."
    )

    @property
    def properties(self) -> Material:
        """Return the material's properties, with those that this table overrides."""
        given = {name: value for name, value in self if value is not None and name in Material.__dataclass_fields__}
        return replace(MATERIALS[self.material], **given)
