"""Placing the names of parts on a drawing, so that they hide little of it and do not overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from fieldsim.report.figures import canvas
from geometries.arrays import Floats, lengths

FONT_POINTS = 8
MAX_LABELS = 24
# The greatest number of a part's points that are tried for its label.
TRIES = 60


@dataclass(frozen=True, eq=False)
class Label:
    text: str
    points: Floats
    """The points that the label may point at."""
    within: bool = False
    """Whether the points lie inside the part, with the best first. Otherwise they are on its outline."""
    colour: str = "w"
    """The colour of the label's frame and leader line."""


def points_within(outline: Floats, heights: Floats) -> Floats:
    """Return a point inside a closed 2D outline at each height: the middle of the leftmost stretch there."""
    points = []
    for height in heights:
        a, b = outline[(outline[:, 0, 1] < height) != (outline[:, 1, 1] < height)].transpose(1, 2, 0)
        if len(crossings := np.sort(a[0] + (height - a[1]) / (b[1] - a[1]) * (b[0] - a[0]))) > 1:
            points.append((crossings[:2].mean(), height))
    return np.reshape(points, (-1, 2))


def name_parts(axes: Axes, labels: Sequence[Label]) -> None:
    """Draw the labels on axes whose limits are already set. A label that finds no room is left out."""
    to_inches = axes.transData + axes.figure.dpi_scale_trans.inverted()
    frame = 72 * to_inches.transform(axes.viewLim.get_points())
    middle, taken = frame.mean(axis=0), np.empty((0, 2, 2))
    for label in [label for label in labels if len(label.points)][:MAX_LABELS]:
        text, anchors = canvas.literal(label.text, 28), 72 * to_inches.transform(label.points)
        half = np.array([0.31 * FONT_POINTS * len(text) + 4, 0.85 * FONT_POINTS])
        if not label.within:
            # Prefer points far from the middle, where the gap is, and then those at the upper left.
            anchors = anchors[np.argsort(-lengths(anchors - middle - (3.0, -3.0)))]
        anchors = anchors[:: len(anchors) // TRIES + 1]
        places = anchors + np.where(anchors - middle < (1.0, -1.0), -1, 1) * (half + 5)
        places = places.clip(frame[0] + half + 1, frame[1] - half - 1)
        free = (np.abs(places[:, None] - taken[:, 0]) > half + taken[:, 1]).any(axis=2).all(axis=1)
        if free.any():
            anchor, place = anchors[free][0], places[free][0]
            taken = np.append(taken, [[place, half], [anchor, (2.0, 2.0)]], axis=0)
            _draw(axes, label, text, to_inches.inverted().transform(anchor / 72), place - anchor)


def _draw(axes: Axes, label: Label, text: str, point: Floats, offset: Floats) -> None:
    if label.within:
        axes.plot(*point, ".", color=label.colour, markersize=4)
    axes.annotate(
        text,
        tuple(point),
        tuple(offset),
        textcoords="offset points",
        ha="center",
        va="center",
        size=FONT_POINTS,
        annotation_clip=False,
        bbox={"facecolor": "w", "edgecolor": label.colour, "alpha": 0.85, "boxstyle": "round,pad=0.25"},
        arrowprops={"arrowstyle": "-", "color": label.colour, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0},
    )
