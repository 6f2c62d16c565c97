"""Healing a drawing into a planar network, in which edges meet only at their ends and none is duplicated."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from geometries.arrays import Complexes, Indices
from geometries.errors import GeometryError
from geometries.files.dxf.edges import AXIS, Edge, Shape, Tolerance, lines_of, points_of, xy
from geometries.files.dxf.entities import MAX_CURVES, TOO_MANY


def network(edges: list[Edge], tolerance: Tolerance) -> list[Edge]:
    """Return the edges with small gaps closed, duplicates merged, and a node at every crossing."""
    # Each repair moves curves a little, which can call for another.
    for _ in range(6):
        if not edges:
            break
        before = edges
        # Duplicate curves are merged first, since their chords would cross each other all along their length.
        edges = _noded(_joined(edges, tolerance), np.empty(0, complex), tolerance)
        if len(crossings := _crossings(edges)):
            edges = _noded(edges, crossings, tolerance)
        if set(edges) == set(before):
            break
    return edges


def _pairs_within(shapes: Shape, others: Shape, distance: float) -> tuple[Indices, Indices]:
    """Return the index pairs of shapes within a distance. Batches let a dense tangle be refused early."""
    tree, pairs = shapely.STRtree(others), np.empty((2, 0), int)
    for first in range(0, len(shapes), 200):
        found = tree.query(shapes[first : first + 200], "dwithin", distance)
        pairs = np.hstack([pairs, found + np.array([[first], [0]])])
        if pairs.shape[1] > 10 * MAX_CURVES:
            raise GeometryError(TOO_MANY)
    return pairs[0], pairs[1]


def _crossings(edges: list[Edge]) -> Complexes:
    lines = lines_of(edges)
    i, j = _pairs_within(lines, lines, 0)
    a, b = lines[i[i < j]], lines[j[i < j]]
    cross = shapely.crosses(a, b)
    if cross.sum() > MAX_CURVES:
        raise GeometryError(TOO_MANY)
    return points_of(shapely.intersection(a[cross], b[cross]))


def _leaders(points: Complexes, distance: float) -> Indices:
    """Cluster the points, and return the index of each cluster's first point, its leader, for every member.

    Every member lies within the distance of its leader, so a cluster cannot grow along a row of points.
    """
    leaders = np.full(len(points), -1)
    marks = shapely.points(xy(points))
    for i, j in zip(*_pairs_within(marks, marks, distance), strict=True):
        if leaders[j] < 0 and leaders[i] in (-1, i) and j >= i:
            leaders[j] = i
    return leaders


def _joined(edges: list[Edge], tolerance: Tolerance) -> list[Edge]:
    """Return the edges with each loose end moved to a nearby corner, or else to other loose ends or a curve."""
    ends, lines = np.array([edge.ends for edge in edges]).ravel(), lines_of(edges)
    marks = shapely.points(xy(ends))
    i, j = _pairs_within(marks, lines, 5 * tolerance.chord)
    is_firm = np.isin(np.arange(len(ends)), i[i // 2 != j])
    loose = np.flatnonzero(~is_firm)
    corners, tree = shapely.STRtree(marks[is_firm]), shapely.STRtree(lines)
    leaders = _leaders(ends[loose], tolerance.gap)
    cuts = defaultdict(list)
    for leader in np.unique(leaders):
        group = loose[leaders == leader]
        point = _meeting_point([edges[k // 2].points[:: -1 if k % 2 else 1] for k in group])
        mark = shapely.Point(point.real, point.imag)
        # A very short edge is not snapped, since the curves near its end may belong to its own polyline.
        if min(edges[k // 2].along[-1] for k in group) > tolerance.gap:
            near = np.setdiff1d(tree.query(mark, "dwithin", tolerance.gap), group // 2)
            if len(corner := corners.query_nearest(mark, tolerance.gap)):
                point = complex(points_of(corners.geometries[corner[0]])[0])
            elif len(near):
                nearest = lines[near[shapely.distance(mark, lines[near]).argmin()]]
                # An end on the true curve lies a little off its chords, and must stay there.
                if nearest.distance(mark) > tolerance.chord or len(nearest.coords) == 2:
                    point = complex(points_of(shapely.shortest_line(nearest, mark))[0])
                for k in near:
                    cuts[k].append(point)
        ends[group] = point
    return _rebuilt(edges, ends, cuts, tolerance)


def _meeting_point(curves: list[Complexes]) -> complex:
    """Return where the starts of the curves meet if they are extended, or their middle if they are about parallel."""
    starts, directions = np.array([(curve[0], curve[1] - curve[0]) for curve in curves]).T
    normals, middle = 1j * np.exp(1j * np.angle(directions)), starts.mean()
    shift = np.linalg.lstsq(xy(normals), ((starts - middle) * normals.conj()).real, rcond=0.25)[0]
    return complex(middle + complex(*shift))


def _noded(edges: list[Edge], crossings: Complexes, tolerance: Tolerance) -> list[Edge]:
    """Return the edges with nearby ends and crossings merged into nodes, and cut at every node that they pass."""
    if not edges:
        return []
    points = np.concatenate([np.array([edge.ends for edge in edges]).ravel(), crossings])
    distinct, first, inverse = np.unique(points, return_index=True, return_inverse=True)
    # Edges come in the order of `_merge_order`, so the ends of straight outlines stay where they are.
    order = first.argsort()
    nodes = np.empty_like(distinct)
    nodes[order] = distinct[order][_leaders(distinct[order], tolerance.merge)]
    ends, nodes = nodes[inverse[: 2 * len(edges)]], np.unique(nodes)
    lines, marks = lines_of(edges), shapely.points(xy(nodes))
    i, j = _pairs_within(lines, marks, tolerance.gap)
    inner = (nodes[j] != ends[2 * i]) & (nodes[j] != ends[2 * i + 1])
    links = {frozenset(pair) for pair in ends.reshape(-1, 2).tolist()}
    cuts = defaultdict(list)
    for k, n in zip(i[inner], j[inner], strict=True):
        # Two edges that leave a node in almost the same direction are one curve, drawn twice.
        runs = [abs(nodes[n] - end) for end in ends[2 * k : 2 * k + 2] if frozenset((nodes[n], end)) in links]
        if lines[k].distance(marks[n]) <= max(tolerance.merge, max(runs, default=0) / 100):
            cuts[k].append(nodes[n])
    return _rebuilt(edges, ends, cuts, tolerance)


def _rebuilt(edges: list[Edge], ends: Complexes, cuts: dict[int, list[complex]], tolerance: Tolerance) -> list[Edge]:
    """Return the edges with their new ends and cuts. Edges that then coincide are merged into one."""
    parts: list[Edge] = []
    for k, (edge, (start, end)) in enumerate(zip(edges, ends.reshape(-1, 2).tolist(), strict=True)):
        if start != end:
            is_same = (start, end) == edge.ends and k not in cuts
            parts += [edge] if is_same else _cut(edge, start, cuts.get(k, []), end, tolerance)
    between: dict[frozenset[complex], list[Edge]] = defaultdict(list)
    for part in sorted(parts, key=_merge_order):
        twins = between[frozenset(part.ends)]
        for k, twin in enumerate(twins):
            # The limit shrinks with the length, since the two halves of a small circle are close but distinct.
            limit = np.clip(part.along[-1] / 10, tolerance.merge, tolerance.gap)
            if shapely.hausdorff_distance(twin.line, part.line) < limit:
                twins[k] = replace(twin, sources=twin.sources | part.sources)
                break
        else:
            twins.append(part)
    return [edge for twins in between.values() for edge in twins]


def _merge_order(edge: Edge) -> tuple[bool, bool, bool, list[tuple[float, float]]]:
    """Return a sort key: lines come before arcs, splines and axes, and ties do not depend on the file's order."""
    is_curved = len(edge.points) > 2
    place = sorted((end.real, end.imag) for end in edge.ends)
    return edge.sources == {AXIS}, is_curved, is_curved and not edge.is_arc, place


def _cut(edge: Edge, start: complex, cuts: list[complex], end: complex, tolerance: Tolerance) -> Iterator[Edge]:
    places = shapely.line_locate_point(edge.line, shapely.points(xy(np.array(cuts, complex))))
    stops = [(0.0, start), *sorted(zip(places, cuts, strict=True), key=lambda stop: stop[0]), (edge.along[-1], end)]
    for (first, a), (last, b) in pairwise(stops):
        inner = edge.points[(edge.along > first + tolerance.merge) & (edge.along < last - tolerance.merge)]
        old_a, old_b = np.interp([first, last], edge.along, edge.points)
        if len(inner) and max(abs(a - old_a), abs(b - old_b)) > 2 * tolerance.chord:
            # A similarity transform moves the curve to its new ends, and keeps an arc circular.
            inner = a + (inner - old_a) * (b - a) / (old_b - old_a)
        if a != b:
            yield replace(edge, points=np.concatenate([[a], inner, [b]]))
