"""Field lines from many sites at once, and the voltage at which each carries a streamer."""

from functools import cached_property

import numpy as np

from fieldsim.discharge.sites import Sites, deflected
from fieldsim.physics.events import NEVER_KV
from fieldsim.physics.streamer import (
    COASTING_LENGTH,
    CRITICAL_FIELD,
    STREAMER_CONSTANT,
    avalanche_size,
    uniform_inception,
)
from fieldsim.solver.elements.locate import Locations
from fieldsim.solver.field import Field
from geometries.arrays import Complexes, Floats, Indices, dot, lengths, unit_vectors
from geometries.specimen import Role

# A step is the first one [mm] plus a share of the length so far, but at most a share of the arcing distance.
FIRST_STEP, STEP_GROWTH, LONGEST_STEP = 0.02, 0.2, 0.08
MAX_STEPS = 160
# A line ends where its field falls below this, in kV/mm at standard density. It lies under the critical field, so
# that the line still serves a slightly different field.
IDLE_FIELD = 2.3
# Inception is looked for up to this many times the critical field, by this many bisections and one interpolation.
MOST_OVERSTRESS, BISECTIONS = 100.0, 9


class FieldLines:
    """Field lines that are traced together, each at the instant when its own field peaks and points off its wall."""

    def __init__(self, field: Field, sites: Sites, numbers: Indices) -> None:
        self.field, self._sites, self.numbers = field, sites, numbers
        self._longest = LONGEST_STEP * sites.geometry.shortest.length
        # Each site has one line towards each corner of its facet.
        count = field.mesh.dimension
        self.starts = starts = sites.start_points(numbers, (1 / count + np.eye(count)) / 2)
        # No line counts below the gliding height, so one that leaves a solid does not count its first step.
        self._off_a_solid = sites.geometry.specimen.has_role(sites.beyond[numbers], Role.SOLID).repeat(count)
        self._visits: list[tuple[Indices, Floats]] = []
        potential, strength = field.at(starts.locations)
        self._phase = self._outward_phase(strength)
        self._level = (potential * self._phase).real
        self._heading = unit_vectors((strength * self._phase[:, None]).real)
        self._first = np.minimum(sites.locator.sizes(starts.locations.cells) / 2, min(FIRST_STEP, self._longest))
        self._next, self._travelled = self._first.copy(), np.zeros(len(self._first))
        self.active = np.arange(len(self._first))
        self.trail = [starts.points]
        self.fields: list[Floats] = []
        """For each round, each line's mean field over its step."""
        self.steps: list[Floats] = []
        """The lengths of those steps: 0 where a line did not move."""

    def _outward_phase(self, strength: Complexes) -> Complexes:
        """Return the factors that turn each line's first field to the instant of its peak, pointing outward."""
        phase = np.exp(-0.5j * np.angle(np.einsum("px,px->p", strength, strength)))
        return np.asarray(np.where(dot((strength * phase[:, None]).real, self.starts.normals) < 0, -phase, phase))

    def points_of(self, line: int) -> Floats:
        moved = [True, *(step[line] > 0 for step in self.steps)]
        return np.array([points[line] for points, kept in zip(self.trail, moved, strict=True) if kept])

    def trace(self, density: float) -> None:
        """Follow each line until its field is too weak to ionise at a voltage that would start a streamer on it."""
        start, highest_kv = self._level.copy(), np.full(len(self._level), NEVER_KV)
        while len(self.active) and len(self.steps) < MAX_STEPS:
            self._advance()
            moved = (self.steps[-1] > 0) & (self._travelled > 2 * COASTING_LENGTH)
            # No line needs more voltage than a uniform gap of its length.
            uniform = uniform_inception(self._travelled, density) / (start - self._level).clip(min=1e-30)
            highest_kv = np.minimum(highest_kv, uniform)
            idle = moved & (self.fields[-1] * highest_kv < IDLE_FIELD * density)
            self.active = self.active[~idle[self.active]]

    @cached_property
    def _ends(self) -> Locations:
        """The end of every step, round by round."""
        return Locations(*map(np.concatenate, zip(*self._visits, strict=True)))

    def fields_of(self, other: Field) -> Floats:
        """Return what `fields` would be for another field along the same lines."""
        steps, (start, strength) = np.array(self.steps), other.at(self.starts.locations)
        phase = self._outward_phase(strength)
        potentials, moved = np.zeros((len(steps) + 1, len(start)), complex), steps > 0
        potentials[0], potentials[1:][moved] = start, other.potential_at(self._ends)
        latest = np.maximum.accumulate(np.vstack([np.zeros(len(start), int), moved * np.c_[1 : len(steps) + 1]]))
        levels = (np.take_along_axis(potentials, latest, axis=0) * phase).real
        fields = -np.diff(levels, axis=0).clip(max=0) / np.where(moved, steps, 1)
        fields[0, self._off_a_solid] = 0
        return np.asarray(fields)

    def _advance(self) -> None:
        """Move each active line by one step. A blocked one tries a shorter step next, and ends when none is left."""
        active, point = self.active, self.trail[-1].copy()
        target, up = self._sites.confined(point[active] + self._next[active, None] * self._heading[active])
        found = self._sites.locator.locate(target, (6, 32))
        potential, strength = self.field.at(found)
        length = lengths(target - point[active])
        drop = self._level[active] - (potential * self._phase[active]).real
        free = self._sites.in_gas(found) & (drop > 0) & (length > 0) & (length < 2 * self._next[active] + FIRST_STEP)
        # A step that lands on a solid's far side has gone through it, unless it is the first step off the solid.
        free &= (dot(up, target - point[active]) < 0.9 * length) | (self._travelled[active] == 0)
        moved, blocked = active[free], active[~free]
        field, step = np.zeros((2, len(point)))
        # The drop in potential gives a step's mean field an order more exactly than the gradient does.
        field[moved], step[moved], point[moved] = drop[free] / length[free], length[free], target[free]
        self._visits.append((found.cells[free], found.xi[free]))
        self.fields.append(field if self.fields else field * ~self._off_a_solid)
        self.steps.append(step)
        self.trail.append(point)
        self._level[moved] -= drop[free]
        self._travelled += step
        self._heading[moved] = deflected((strength[free] * self._phase[moved, None]).real, up[free])
        allowed = np.minimum(self._first[moved] + STEP_GROWTH * self._travelled[moved], self._longest)
        self._next[moved], self._next[blocked] = np.minimum(2 * self._next[moved], allowed), self._next[blocked] / 4
        self.active = active[self._next[active] > 0.02 * self._first[active] + 0.002 * self._travelled[active]]


def streamer_voltages(fields: Floats, steps: Floats, density: float) -> Floats:
    """Return the peak kV at which each line [step, line] meets the streamer criterion, or `NEVER_KV` if it cannot."""
    highest = fields.max(axis=0, initial=1e-30)
    # At the lowest possible voltage, the line's highest field is just critical.
    low = np.log(CRITICAL_FIELD * density / highest)
    high = low + np.log(MOST_OVERSTRESS)
    below, above = np.full(len(low), -STREAMER_CONSTANT), np.full(len(low), np.inf)
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        excess = avalanche_size(np.exp(middle) * fields, steps, density) - STREAMER_CONSTANT
        starts = excess >= 0
        low, below = np.where(starts, low, middle), np.where(starts, below, excess)
        high, above = np.where(starts, middle, high), np.where(starts, excess, above)
    voltages = np.exp(low + (high - low) * below / (below - above))
    return np.where(np.isfinite(above), voltages, NEVER_KV).clip(max=NEVER_KV)
