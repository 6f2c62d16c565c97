"""A case to start from, for a geometry file. What only its user can know is left open, and `run` asks for it."""

import json
import re

from fieldsim.case.materials import MATERIALS
from geometries.files.geometry_file import GeometryFile
from geometries.files.inventory import FLATNESS, ROLES, FilePart, Inventory
from geometries.imported.arrangement import is_doubtful

OPEN = "?"
# Whole names that can mean one thing only, in small letters and without blanks.
NAMES = {
    "live": ("live", "hv", "highvoltage", "energised", "energized"),
    "ground": ("ground", "gnd", "earth", "grounded", "earthed", "backplane"),
    "floating": ("floating",),
    "air": ("air",),
    "symmetry": ("symmetry", "symmetryplane"),
    "insulating": ("insulating",),
} | {material: (material,) for material in MATERIALS}


def evident_role(part: FilePart, inventory: Inventory, file: GeometryFile) -> str | None:
    """Return the role or material that a part's whole name is. A piece of a name, as in "Air duct", is none."""
    # A name that occurs twice has a number in its label, which is not the file's.
    whole = part.label if part.path.endswith(part.label) else part.label.rstrip("0123456789")
    name = re.sub(r"[\s_-]", "", whole.casefold())
    role = next((role for role, names in NAMES.items() if name in names), None)
    if role in ("symmetry", "insulating") and (file.kind != "msh" or inventory.dimension == 2):
        return None
    return role if ("solid" if role in MATERIALS else role) in ROLES[inventory.is_body(part)] else None


def needs_unit(file: GeometryFile, inventory: Inventory) -> bool:
    """Return whether the file states no unit, or one that makes the part too small to be believed."""
    return file.stated_unit is None or is_doubtful(file, inventory.size)


def evident_axis(inventory: Inventory) -> str | None:
    """Return the only axis that a flat file can be revolved about, if the section also touches that axis."""
    axes, slack = inventory.possible_axes(), FLATNESS * inventory.size
    touching = ((abs(inventory.low) < slack) | (abs(inventory.high) < slack)) & (inventory.high - inventory.low > slack)
    return axes[0] if len(axes) == 1 and touching.any() else None


def quoted(text: str) -> str:
    """Return the text as a TOML string. TOML escapes what JSON does, and also the delete character."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def case_text(file: GeometryFile, inventory: Inventory, place: str) -> str:
    """Return the text of the case file. `place` is the path from the case's folder to the geometry file."""
    lines = [f'# Replace every "{OPEN}", and add the weather and the voltage that apply.', "", "[geometry]"]
    lines.append(f"file = {quoted(place)}")
    if needs_unit(file, inventory):
        header = f"although its header says {file.stated_unit}" if file.stated_unit else "and states no unit"
        lines.append(f'unit = "{OPEN}"  # m, cm, mm or in: the file is {inventory.size:.4g} across, {header}')
    if inventory.dimension == 2:
        axes = " or ".join(inventory.possible_axes()) or "none fits, so draw only one side of it"
        lines.append("# The file is flat. Give the axis of a body of revolution, or the depth of a planar section.")
        lines.append(f'axis = "{evident_axis(inventory) or OPEN}"  # {axes}')
        lines.append("# depth_mm = 1000")
    lines += ["", "[geometry.parts]", "# A body is live, ground, floating, air, ignore, or a material:"]
    lines.append(f"# {', '.join(MATERIALS)}, or {{ permittivity = 3.8 }} without quotes.")
    if not all(map(inventory.is_body, inventory.parts)):
        ends = "insulating, symmetry, " if file.kind == "msh" else "insulating, "
        lines.append(f"# A face is live, ground, floating, {ends}or ignore. One behind a # needs no role.")
    for part in inventory.parts:
        key = part.label if re.fullmatch(r"[A-Za-z0-9_-]+", part.label) else quoted(part.label)
        role = evident_role(part, inventory, file)
        line = f'{key} = "{role or OPEN}"' + ("" if inventory.is_body(part) else "  # a face")
        lines.append(f"# {line}" if part.optional and role is None else line)
    return "\n".join([*lines, ""])
