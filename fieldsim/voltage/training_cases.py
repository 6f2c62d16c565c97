"""What a model that was trained on simulated cases keeps of them."""

import math
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Self

from fieldsim.errors import InputError


@dataclass(frozen=True)
class CaseOrigin:
    """The cases behind a model's rows, stored as its context so that later versions can simulate them again.

    A model that was trained on a table's own columns has none.
    """

    quantities_version: int
    base: dict[str, Any]
    """The resolved case."""
    changes: list[dict[str, Any]]
    """The keys that each training row changed in that case."""
    target_per_kv: float
    """The target's units per kV: 1000 for a target in volts."""
    peak: bool
    """Whether the target holds peak values under AC too. The model itself works in rms there."""
    event: str = "arc"
    labels: list[str] = field(default_factory=list)
    """The training table's columns that were not applied as case keys, even if they look like keys."""

    @classmethod
    def of(cls, context: dict[str, Any]) -> Self | None:
        if "base" not in context:
            return None
        if factor := context.get("target_per_kv_rms"):  # version 1 kept both in one number
            per_kv = 1000 if factor > 100 else 1
            context = context | {"target_per_kv": per_kv, "peak": not math.isclose(factor, per_kv)}
        try:
            return cls(**{each.name: context[each.name] for each in fields(cls) if each.name in context})
        except TypeError:
            raise InputError("The model's record of its training cases is incomplete. Train it again.") from None

    def as_context(self) -> dict[str, Any]:
        return asdict(self)
