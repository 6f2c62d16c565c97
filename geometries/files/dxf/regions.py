"""The areas and the open lines of each layer in a network of edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import shapely

from geometries.errors import GeometryError
from geometries.files.drawing import MAX_PIECES
from geometries.files.dxf.edges import AXIS, Edge, Shape, Source, lines_of, points_of, turns

# This is clearly more than half, so that an outline with a gap is not taken for a half section that overshoots.
MOSTLY = 0.6
UNCLOSED_TURN = np.radians(175)


def check_count(pieces: int) -> None:
    if pieces > MAX_PIECES:
        raise GeometryError(
            f"The drawing has more than {MAX_PIECES} areas and lines. Freeze the layers that are not part of the "
            "section, such as those with exploded text or hatching."
        )


def by_layer(edges: list[Edge]) -> dict[str, list[Edge]]:
    """Return the edges of each layer. An edge may belong to several layers."""
    layers = defaultdict(list)
    for edge in edges:
        for layer in {source[0] for source in edge.sources - {AXIS}}:
            layers[layer].append(edge)
    return dict(sorted(layers.items()))


def loose_ends(edges: list[Edge]) -> set[complex]:
    return {end for end, uses in Counter(end for edge in edges for end in edge.ends).items() if uses == 1}


class Regions:
    """The areas that each layer encloses, first by its own edges and, after `close`, also with those of others."""

    def __init__(self, edges: list[Edge]) -> None:
        self.edges, self.layers = edges, by_layer(edges)
        self.starts: dict[tuple[complex, complex], tuple[Edge, bool]] = {}
        self.stroke_lengths: dict[Source, float] = defaultdict(float)
        for edge in edges:
            self.starts[edge.points[0], edge.points[1]] = edge, True
            self.starts[edge.points[-1], edge.points[-2]] = edge, False
            for source in edge.sources:
                self.stroke_lengths[source] += edge.along[-1]
        self.areas = {layer: self._without_holes(self.faces(own)) for layer, own in self.layers.items()}
        self.doubtful: set[tuple[str, Edge]] = set()
        """Edges, with their layer, that border a free face and so may be meant to enclose it."""

    def path(self, line: Shape) -> list[tuple[Edge, bool]]:
        """Return the edges along a ring or a line, each with whether it is traversed forwards."""
        return [self.starts[step] for step in pairwise(points_of(line).tolist()) if step in self.starts]

    def rim(self, faces: Iterable[Shape]) -> Counter[Edge]:
        """Return the edges round the faces, each with the number of faces that it bounds."""
        return Counter(edge for face in faces for ring in shapely.get_rings(face) for edge, _ in self.path(ring))

    def faces(self, edges: Iterable[Edge]) -> list[Shape]:
        chosen = set(edges)
        return list(shapely.polygonize(lines_of(edge for edge in self.edges if edge in chosen)).geoms)

    def lines(self, layer: str) -> list[tuple[Shape, bool]]:
        """Return the open chains of a layer, and whether each was meant to enclose an area."""
        edges = self._open_edges(layer, self.areas[layer])
        tips = loose_ends(edges)
        # Ends that overshoot a corner would break an unclosed outline into straight chains.
        trunk = [edge for edge in edges if tips.isdisjoint(edge.ends) or not self._is_overshoot(edge)]
        chains = _chains(edges)
        bent = [chain for chain in chains + _chains(trunk) if abs(turns(points_of(chain)).sum()) >= UNCLOSED_TURN]
        unclosed = {edge for chain in bent for edge, _ in self.path(chain)}
        unclosed |= {edge for edge in edges if (layer, edge) in self.doubtful}
        return [(chain, any(edge in unclosed for edge, _ in self.path(chain))) for chain in chains]

    def close(self) -> None:
        """Close open chains into areas: first by the axes, then by the areas found so far, and last by any curve."""
        axes = {edge for edge in self.edges if AXIS in edge.sources}
        # Nested parts of a half section are closed together, so that none is taken for a foil within another.
        taken = self._occupied()
        for layer in self.layers:
            self.areas[layer] += self._enclosed_areas(layer, axes, taken, 0)
        while self._grow(axes | set(self.rim(self._all_areas())), 0) or self._grow(set(self.edges), 0.5):
            check_count(len(self._all_areas()))

    def _grow(self, borders: set[Edge], share: float) -> bool:
        """Add the areas that the borders close, largest first, and return whether there were any."""
        self.doubtful.clear()
        taken = self._occupied()
        found = [(layer, area) for layer in self.layers for area in self._enclosed_areas(layer, borders, taken, share)]
        for layer, area in sorted(found, key=lambda each: -each[1].area):
            if not taken.covers(area):
                self.areas[layer].append(area)
                taken = taken.union(area)
        return bool(found)

    def _enclosed_areas(self, layer: str, borders: set[Edge], taken: Shape, share: float) -> list[Shape]:
        """Return the free areas that a layer's open chains enclose with the borders.

        The layer itself must draw more than `share` of the perimeter of each.
        """
        edges, own = self._open_edges(layer, self.areas[layer]), set(self.layers[layer])
        # A curve that lies along an area may be a foil on its surface, so it is not used to enclose anything.
        claims = set(edges) - set(self.rim(self._all_areas())) if edges else set()
        if not claims:
            return []
        # A face that only surrounds a chain, as the inside of a frame does, is not enclosed by it.
        enclosed = (face for face in self.faces(own | borders) if any(e in claims for e, _ in self.path(face.exterior)))
        rims = [(face, self.rim([face])) for face in enclosed if not taken.covers(face)]
        sides = Counter(edge for _, rim in rims for edge in rim)
        left_over = set(self._open_edges(layer, self.areas[layer] + [face for face, _ in rims]))
        whole = [{edge for edge, _ in self.path(chain)} for chain in _chains(edges)]
        claims &= {edge for chain in whole if chain.isdisjoint(left_over) for edge in chain}
        self.doubtful |= {(layer, edge) for edge in claims if sides[edge]}
        # Only an edge with a free face on just one side tells which side is meant.
        telling = {edge for edge in claims if sides[edge] == 1 or len(self.layers) == 1}
        faces = [
            face
            for face, rim in rims
            if not telling.isdisjoint(rim) and sum(edge.along[-1] for edge in own & set(rim)) > share * face.length
        ]
        # A border that runs through the area does not divide it.
        merged = self.faces(edge for edge, uses in self.rim(faces).items() if uses == 1 or edge in own)
        marks = shapely.point_on_surface(faces)
        return [area for area in merged if shapely.contains(area, marks).any()]

    def _open_edges(self, layer: str, faces: list[Shape]) -> list[Edge]:
        """Return a layer's edges that bound none of the faces, except where a bounding stroke overshoots."""
        rim = self.rim(faces)
        used: dict[Source, float] = defaultdict(float)
        for edge in rim:
            for source in edge.sources:
                used[source] += edge.along[-1]
        spent = {each for each in used if each[0] == layer and used[each] > MOSTLY * self.stroke_lengths[each]}
        return [edge for edge in self.layers[layer] if edge not in rim and spent.isdisjoint(edge.sources)]

    def _is_overshoot(self, edge: Edge) -> bool:
        """Return whether an edge is only a short part of its stroke, such as an overshoot past a corner."""
        return any(edge.along[-1] < (1 - MOSTLY) * self.stroke_lengths[source] for source in edge.sources)

    def _without_holes(self, faces: list[Shape]) -> list[Shape]:
        """Return the faces that are not holes. In a drawing of one layer all count, since a hole may be a part."""
        check_count(len(faces) // 2)
        if len(self.layers) == 1:
            return faces
        filled = [shapely.Polygon(face.exterior) for face in faces]
        return [face for face in faces if shapely.contains(filled, face.point_on_surface()).sum() % 2]

    def _all_areas(self) -> list[Shape]:
        return [area for areas in self.areas.values() for area in areas]

    def _occupied(self) -> Shape:
        """Return the union of the areas found so far, except any that may be the frame of the drawing sheet.

        An area may be the frame if it touches neither an axis nor another layer.
        """
        filled = []
        layers_at: dict[complex, set[str]] = defaultdict(set)
        for edge in self.edges:
            for end in edge.ends:
                layers_at[end] |= {layer for layer, _ in edge.sources - {AXIS}}
        for area in self._all_areas():
            rim = (edge for edge, _ in self.path(area.exterior))
            if any(AXIS in edge.sources or len(layers_at[end]) > 1 for edge in rim for end in edge.ends):
                filled.append(area)
        return shapely.union_all(filled)


def _chains(edges: list[Edge]) -> list[Shape]:
    return list(shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines_of(edges))))) if edges else []
