"""Streamer inception: the lowest voltage at which an avalanche along some field line becomes a streamer."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fieldsim.analysis.seeds import Airspace, gliding
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.streamer import STREAMER_CONSTANT, avalanche_size
from fieldsim.solver.field import Field
from fieldsim.solver.locate import Locations
from geometries.arrays import Floats, Indices, dot, lengths, unit_vectors

# A step is the first, in mm, plus a share of the way so far, and at most a share of the arcing distance.
FIRST_STEP, STEP_GROWTH, LONGEST_STEP = 0.02, 0.2, 0.04
MAX_STEPS, STEPS_PER_REVIEW = 160, 4
# Nothing ionises below this field, in kV/mm at standard density.
IDLE_FIELD = 2.0
# Lines whose inception voltages are within this share of each other are tied.
TIE = 1e-3
# Lines are kept while the potential, and the field along them, move by less than this share of their highest.
NEARBY = 0.1
# So many of the first facets of each ranking count. Some more are traced, which the next field may rank higher.
FACETS_PER_RANKING, SPARE_FACETS = 24, 8
FACETS_PER_SITE = 16


@dataclass(frozen=True, eq=False)
class Inception:
    kv_peak: float
    line_mm: Floats
    """The critical field line [point, axis] in the mesh's coordinates, from where it starts."""
    starts_on: str
    """live, ground, wall, floating, droplet or film edge"""


class _FieldLines:
    """Lines from many seeds, traced together. Each is traced when its own field peaks and points away from its wall."""

    def __init__(self, field: Field, air: Airspace, facets: Indices, longest_step: float) -> None:
        self._field, self._air, self.facets, self._longest = field, air, facets, longest_step
        self.seeds = seeds = air.seeds_on(facets)
        self._visits: list[tuple[Indices, Floats]] = []
        potential, strength = field.at(seeds.locations)
        self._phase = np.exp(-1j * np.angle(np.einsum("px,px->p", strength, seeds.normals)))
        self._level = (potential * self._phase).real
        self._heading = unit_vectors((strength * self._phase[:, None]).real)
        self._first = np.minimum(air.locator.sizes(seeds.locations.cells) / 2, min(FIRST_STEP, longest_step))
        self._next, self._travelled = self._first.copy(), np.zeros(len(self._first))
        self.active = np.arange(len(self._first))
        self.trail = [seeds.points]
        self.fields: list[Floats] = []
        """For each round, each line's mean field over its step."""
        self.steps: list[Floats] = []
        """The lengths of those steps: 0 where a line did not move."""

    def starting_on(self, facets: Indices) -> Indices:
        return np.flatnonzero(np.isin(self.facets, facets).repeat(len(self._first) // len(self.facets)))

    @cached_property
    def _ends(self) -> Locations:
        """Of every step, round by round."""
        return Locations(*map(np.concatenate, zip(*self._visits, strict=True)))

    def fields_of(self, other: Field) -> Floats:
        """What `fields` would be for another field along the same lines."""
        steps, (start, strength) = np.array(self.steps), other.at(self.seeds.locations)
        phase = np.exp(-1j * np.angle(np.einsum("px,px->p", strength, self.seeds.normals)))
        potentials, moved = np.zeros((len(steps) + 1, len(start)), complex), steps > 0
        potentials[0], potentials[1:][moved] = start, other.potential_at(self._ends)
        latest = np.maximum.accumulate(np.vstack([np.zeros(len(start), int), moved * np.c_[1 : len(steps) + 1]]))
        levels = (np.take_along_axis(potentials, latest, axis=0) * phase).real
        return np.asarray(-np.diff(levels, axis=0).clip(max=0) / np.where(moved, steps, 1))

    def advance(self) -> None:
        """One step of each active line. One that is blocked tries a shorter step next, and ends when none is left."""
        active, point = self.active, self.trail[-1].copy()
        target, up = self._air.confined(point[active] + self._next[active, None] * self._heading[active])
        found = self._air.locator.locate(target, (6, 32))
        potential, strength = self._field.at(found)
        length = lengths(target - point[active])
        drop = self._level[active] - (potential * self._phase[active]).real
        free = self._air.holds(found) & (drop > 0) & (length > 0) & (length < 2 * self._next[active] + FIRST_STEP)
        # A step that lands on a solid's far side has gone through it.
        free &= dot(up, target - point[active]) < 0.9 * length
        moved, blocked = active[free], active[~free]
        field, step = np.zeros((2, len(point)))
        # The drop in potential gives a step's mean field an order more exactly than the gradient does.
        field[moved], step[moved], point[moved] = drop[free] / length[free], length[free], target[free]
        self._visits.append((found.cells[free], found.xi[free]))
        self.fields.append(field)
        self.steps.append(step)
        self.trail.append(point)
        self._level[moved] -= drop[free]
        self._travelled += step
        self._heading[moved] = gliding((strength[free] * self._phase[moved, None]).real, up[free])
        allowed = np.minimum(self._first[moved] + STEP_GROWTH * self._travelled[moved], self._longest)
        self._next[moved], self._next[blocked] = np.minimum(2 * self._next[moved], allowed), self._next[blocked] / 4
        self.active = active[self._next[active] > 0.02 * self._first[active] + 0.002 * self._travelled[active]]


class Tracer:
    """Finds the inception of one field after another on a mesh. A field close to the last traced one keeps its lines.

    The drop in potential along a line hardly depends on a slight turn of it, so the error is of second order.
    """

    def __init__(self, air: Airspace, arcing: float) -> None:
        self._air, self._arcing = air, arcing
        self._traced: tuple[Field, float, _FieldLines] | None = None

    def inception(self, field: Field, density: float) -> Inception:
        ranked = self._air.ranked(field)[:, : FACETS_PER_RANKING + SPARE_FACETS]
        counted = ranked[:, :FACETS_PER_RANKING]
        if self._traced and np.isin(counted, self._traced[2].facets).all():
            before, own_density, lines = self._traced
            if abs(density / own_density - 1) < 0.1 and np.abs(field.values - before.values).max() < NEARBY:
                fields, traced = lines.fields_of(field), np.array(lines.fields)
                if np.abs(fields - traced).max() < NEARBY * traced.max():
                    return _first_streamer(lines, fields, counted, density)
        lines = _traced(field, self._air, [ranked], self._arcing, density)
        self._traced = field, density, lines
        return _first_streamer(lines, np.array(lines.fields), counted, density)


def streamer_inception(field: Field, air: Airspace, arcing: float, density: float) -> Inception:
    return Tracer(air, arcing).inception(field, density)


def site_inceptions(field: Field, air: Airspace, arcing: float, density: float, sites: list[str]) -> list[Inception]:
    """For each kind of site alone."""
    ranked = air.ranked(field)
    groups = [np.array([row[air.site_of[row] == site][:FACETS_PER_SITE] for row in ranked]) for site in sites]
    lines = _traced(field, air, groups, arcing, density)
    return [_first_streamer(lines, np.array(lines.fields), facets, density) for facets in groups]


def _traced(field: Field, air: Airspace, groups: list[Indices], arcing: float, density: float) -> _FieldLines:
    """From groups of facets. Each line is dropped when it can no longer be the critical one of its group."""
    lines = _FieldLines(field, air, np.unique(np.concatenate(groups, axis=None)), LONGEST_STEP * arcing)
    best, members = np.empty(len(lines.active)), [lines.starting_on(facets) for facets in groups]
    while len(lines.active) and len(lines.steps) < MAX_STEPS:
        lines.advance()
        if len(lines.steps) % STEPS_PER_REVIEW == 0:
            fields, steps = np.array(lines.fields), np.array(lines.steps)
            for own in members:
                best[own] = _lowest_voltage(fields[:, own], steps[:, own], density, 0.1)
            lately = fields[-2:, lines.active].max(axis=0)
            lines.active = lines.active[(lately == 0) | (lately * best[lines.active] > IDLE_FIELD * density)]
    return lines


def _first_streamer(lines: _FieldLines, fields: Floats, facets: Indices, density: float) -> Inception:
    """Of the lines that start on those facets."""
    own = lines.starting_on(facets)
    fields, steps = fields[:, own], np.array(lines.steps)[:, own]
    voltage = _lowest_voltage(fields, steps, density, 1e-6)
    # In a near-uniform gap one line is found from both of its ends. The end with the higher field names it.
    critical = avalanche_size((1 + TIE) * voltage * fields, steps, density) >= STREAMER_CONSTANT
    line = (fields[:STEPS_PER_REVIEW].max(axis=0) * (critical | ~critical.any())).argmax()
    trail = np.array(lines.trail)[np.append(True, steps[:, line] > 0), own[line]]
    return Inception(voltage, trail, str(lines.seeds.sites[own[line]]))


def _lowest_voltage(fields: Floats, steps: Floats, density: float, precision: float) -> float:
    """Bisect for the peak kV at which the first line reaches the streamer constant."""
    # No avalanche grows at all below the lower end.
    low, high = min(IDLE_FIELD * density / max(fields.max(), 1e-300), NEVER_KV), NEVER_KV
    while high > low * (1 + precision):
        middle = min(math.sqrt(low * high), 4 * low)
        starts = avalanche_size(middle * fields, steps, density) >= STREAMER_CONSTANT
        if starts.any():
            high, fields, steps = middle, fields[:, starts], steps[:, starts]
        else:
            low = middle
    return high
