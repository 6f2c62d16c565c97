"""The report of a geometry file."""

from collections.abc import Mapping
from typing import Any

from fieldsim.report.figures import part_figures
from fieldsim.report.figures.canvas import house_style
from fieldsim.report.page import Block, Chart, Page, Section, Table, Tile, View3D
from fieldsim.report.text import part_list
from geometries.files.inventory import Inventory


@house_style()
def inspection_page(inventory: Inventory, document: Mapping[str, Any]) -> Page:
    """Return the page of a geometry file. `document` comes from `Inspection.to_dict`."""
    unit, bodies = document["unit"] or "as in the file", sum(map(inventory.is_body, inventory.parts))
    kinds = f"Bodies: {bodies}. Faces: {len(inventory.parts) - bodies}."
    shape = Tile("Shape", "In 3D")
    if inventory.dimension == 2:
        axes = " or ".join(document["possible_axes"])
        options = f"It can be revolved about {axes}, or be planar" if axes else "It crosses both axes"
        shape = Tile("Shape", "Flat", remark=document["section"].capitalize() or options)
    tiles = [
        Tile("Parts", str(len(inventory.parts)), remark=kinds),
        Tile("Size along x, y, z", part_list.numbers(document["size"], inventory.size, " × "), unit),
        shape,
    ]
    note = part_list.unit_words(document)
    if not document["is_case"]:
        note += " A label is the part's key in [geometry.parts]. Give each ? a role there."
    drawing = part_figures.Drawing(inventory, unit)
    zoom = f" Parts that reach far beyond the rest are left out: {', '.join(drawing.far)}." if drawing.far else ""
    how = "The drawing" if inventory.dimension == 2 else "Transparent view"
    charts: list[Block] = [
        Chart(name, drawing.figure(right, up), f"{how}, along {'xyz'[3 - right - up]}.{zoom}")
        for name, (right, up) in drawing.planes.items()
    ]
    if drawing.is_slender:
        figure = drawing.figure(*drawing.planes["parts"], stretched=True)
        charts.append(Chart("stretched", figure, "The same, stretched across its length."))
    if drawing.far:
        right, up = drawing.planes["parts"]
        figure = part_figures.Drawing(inventory, unit, whole=True).figure(right, up)
        charts.append(Chart("whole-file", figure, f"The whole file, along {'xyz'[3 - right - up]}."))
    sections = [Section("The parts", charts)]
    if inventory.dimension == 3:
        caption = f"Drag to turn the view. A click in the legend hides a part or shows it.{zoom}"
        sections.insert(0, Section("In 3D", [View3D(drawing.scene(), caption)]))
    lead = Table(part_list.HEADER, part_list.rows(document), note)
    subject = "Geometry" if document["is_case"] else "Geometry file"
    return Page("inspect", subject, inventory.name, tiles, [lead], sections)
