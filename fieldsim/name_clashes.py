"""Refuse to start if a user's module has the name of one of our packages, and would be imported in its place."""

from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("geometries", "predictor")


def refuse_name_clashes() -> None:
    for name in PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).parent.resolve() != (Path(__file__).parents[1] / name).resolve():
            raise ImportError(f"{spec.origin} hides fieldsim's own package {name!r}. Rename it, to my_{name} say.")
