"""Which code made a result, and short names for what it was made from."""

import hashlib
import platform
import re
from functools import cache
from importlib import metadata, resources
from pathlib import Path

LIBRARIES = ("fieldsim", "gmsh", "scikit-fem", "pyamg", "numpy", "scipy", "scikit-learn")
# These packages hold all the code that can change a case's results.
SOURCES = {
    "geometries": ["."],
    "fieldsim": [
        "case",
        "physics",
        "solver",
        "analysis",
        "discharge",
        "accuracy",
        "voltage",
        "simulation",
        "rating",
        "sweeps",
    ],
}


@cache
def versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES} | {"python": platform.python_version()}


@cache
def code_version() -> str:
    """Return the version with a hash, which changes whenever the source or the version of Gmsh does."""
    hashed = hashlib.sha256(versions()["gmsh"].encode())
    for package, folders in SOURCES.items():
        root = Path(str(resources.files(package)))
        for file in sorted((f for folder in folders for f in (root / folder).rglob("*.py")), key=Path.as_posix):
            hashed.update(file.read_text(encoding="utf-8").encode())
    return f"{versions()['fieldsim']}+{hashed.hexdigest()[:12]}"


def digest(*parts: object) -> str:
    """Return a short hash of the parts. Equal parts give equal hashes, although 0.0 and -0.0 print differently."""
    return hashlib.sha256(re.sub(r"-0\.0(?!\d)", "0.0", repr(parts)).encode()).hexdigest()[:32]
