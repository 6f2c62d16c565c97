"""Drawings of a geometry file's parts, with their labels."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from fieldsim.report.figures import canvas, plotly_json
from fieldsim.report.figures.part_labels import MAX_LABELS, Label, name_parts
from fieldsim.report.figures.plotly_json import Json
from fieldsim.report.figures.view_3d import MAX_TRIANGLES
from fieldsim.report.views.outlines import free_edges, joined, thinned
from fieldsim.report.views.view import bounds, grown
from geometries.arrays import Floats, Indices
from geometries.files.inventory import FilePart, Inventory

COLOURS = (*canvas.PALETTE[:6], "#7b52ab", "#8a5a2b", "#6b8e23", canvas.GREY)
MAX_INCHES = np.array([6.3, 4.8])
SLENDER = 5.0


class Drawing:
    """The figures and the 3D view of a geometry file's parts."""

    def __init__(self, inventory: Inventory, unit: str, whole: bool = False) -> None:
        """Parts that reach far beyond the rest are left out and listed in `far`, unless `whole` is true."""
        self._inventory, self._unit = inventory, unit
        self._colours = {part.label: COLOURS[at % len(COLOURS)] for at, part in enumerate(inventory.parts)}
        # A mesh's air and its outer faces would shrink the part itself to a speck.
        extents, shown = inventory.high - inventory.low, list(inventory.parts)
        small = [part for part in shown if np.ptp(part.points, axis=0).max() < 0.8 * inventory.size]
        filled = not whole and any(
            (np.ptp(part.points, axis=0) >= 0.95 * extents).all() for part in shown if inventory.is_body(part)
        )
        if filled and small and np.ptp(bounds(*(part.points for part in small)), axis=0).max() < 0.4 * inventory.size:
            shown = small
        self.far = [part.label for part in inventory.parts if part not in shown]
        # Large bodies lie beneath small ones, and faces on top.
        self._parts = sorted(shown, key=lambda part: (-part.dimension, -part.measure))
        self._boxes = np.array([bounds(part.points) for part in self._parts])
        self._box = bounds(*self._boxes)

    @property
    def planes(self) -> dict[str, tuple[int, int]]:
        """For each figure's name, the coordinate axes that point right and up."""
        if self._inventory.dimension == 3:
            return {"parts": (0, 2), "parts-from-above": (0, 1)}
        right, up = np.delete(np.arange(3), (self._inventory.high - self._inventory.low).argmin()).tolist()
        return {"parts": (right, up)}

    @property
    def is_slender(self) -> bool:
        """Whether the drawing is 2D, and so long that its thin layers cannot be told apart at true scale."""
        _, width, length = np.sort(np.ptp(self._box, axis=0))
        return self._inventory.dimension == 2 and 0 < SLENDER * width < length

    def figure(self, right: int, up: int, stretched: bool = False) -> Figure:
        box = self._box[:, [right, up]]
        sizes = np.ptp(box, axis=0)
        window = grown(box, (sizes if stretched else sizes.max()) * np.array([0.28, 0.1]))
        width, height = MAX_INCHES if stretched else np.ptp(window, axis=0) * min(MAX_INCHES / np.ptp(window, axis=0))
        rows = -(-min(len(self._parts), MAX_LABELS) // 4)
        figure, axes = canvas.fixed_axes(width, height, 0.2, legend_rows=rows)
        labels, boxes = [], self._boxes[..., [right, up]]
        for number, part in enumerate(self._parts):
            flat, colour, edges = part.points[:, [right, up]], self._colours[part.label], part.simplices
            anchors = flat[edges].mean(axis=1)
            if part.simplices.shape[1] == 3:
                sides, areas = _sides(flat, part.simplices)
                shadow = Path.make_compound_path_from_polys(flat[np.vstack(sides)])
                axes.add_artist(PathPatch(shadow, facecolor=(colour, 0.3), linewidth=0, zorder=1))
                edges = np.vstack([free_edges(side) for side in sides if len(side)] or [free_edges(part.simplices)])
                # A point that no smaller part covers leaves no doubt which one is meant.
                anchors = anchors[np.argsort(-areas)[:400]]
                smaller = boxes[number + 1 :, None]
                covered = ((anchors > smaller[:, :, 0]) & (anchors < smaller[:, :, 1])).all(axis=2).sum(axis=0)
                anchors = anchors[np.argsort(covered, kind="stable")[:50]]
            # The space keeps a name that starts with an underscore in the legend.
            label = f" {canvas.literal(part.label, 20)}" if number < MAX_LABELS else None
            thickness = 0.8 if self._inventory.is_body(part) else 1.8
            axes.plot(*joined(flat[edges]).T, color=colour, linewidth=thickness, zorder=1, label=label)
            labels.append(Label(part.label, anchors, part.simplices.shape[1] == 3, colour))
        axes.set_rasterization_zorder(1.5)
        xlabel, ylabel = (f"{'xyz'[axis]} ({self._unit})" for axis in (right, up))
        axes.set(xlim=window[:, 0], ylim=window[:, 1], xlabel=xlabel, ylabel=ylabel)
        axes.set_aspect("auto" if stretched else "equal")
        name_parts(axes, labels[::-1])
        canvas.legend_below(figure)
        return figure

    def scene(self) -> Json:
        """Return the 3D view. A part is translucent if a smaller one lies inside, behind or in front of it."""
        boxes = self._boxes[..., [0, 2]]
        shared = np.minimum(boxes[:, None, 1], boxes[:, 1]) - np.maximum(boxes[:, None, 0], boxes[:, 0])
        covers = np.triu((shared > 0.01 * np.ptp(self._box, axis=0).max()).all(axis=2), 1).any(axis=1)
        data, labels, spacing = [], [], 1e-3 * float(np.ptp(self._box, axis=0).max())
        shapes = [part.simplices for part in self._parts]
        while sum(map(len, shapes)) > MAX_TRIANGLES:
            shapes, spacing = [thinned(part.points, part.simplices, spacing) for part in self._parts], 1.4 * spacing
        for number, (part, triangles) in enumerate(zip(self._parts, shapes, strict=True)):
            used, corners = np.unique(triangles, return_inverse=True)
            look = {"color": self._colours[part.label], "opacity": 0.4 if covers[number] else 1, "showlegend": True}
            data.append(plotly_json.surface(part.label, part.points[used], corners.reshape(-1, 3), False) | look)
            if number < MAX_LABELS / 2:
                labels.append(_label(part, number))
        titles = [f"{axis} ({self._unit})" for axis in "xyz"]
        layout = plotly_json.layout(self._box, titles, np.array([0.8, -1.85, 0.7]), labels)
        return {"data": data, "layout": layout | {"showlegend": True}}


def _sides(flat: Floats, triangles: Indices) -> tuple[list[Indices], Floats]:
    """Return the front-facing and the back-facing triangles, wound alike, and each triangle's projected area."""
    (a, b), (c, d) = (flat[triangles[:, 1:]] - flat[triangles[:, :1]]).transpose(1, 2, 0)
    areas = a * d - b * c
    slack = 1e-9 * np.ptp(flat, axis=0).max() ** 2
    return [triangles[areas > slack], triangles[areas < -slack, ::-1]], np.abs(areas) / 2


def _label(part: FilePart, number: int) -> Json:
    """Return a part's label for the 3D view. Labels alternate between the left and the right."""
    side = 1 if number % 2 else -1
    reach = part.points @ (side, 0.4 * side, 0)
    return plotly_json.label(part.label, part.points[reach.argmax()], 40 * side, -8 - 20 * (number // 2 % 3))
