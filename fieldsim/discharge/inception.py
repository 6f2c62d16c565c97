"""The inception voltage of each site that can matter: by the streamer criterion, and by Paschen's law."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fieldsim.discharge.field_lines import FieldLines, streamer_voltages
from fieldsim.discharge.screening import Screening
from fieldsim.physics.events import NEVER_KV
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask, lowest

# One line is often found from both ends. Within this share of the voltage, the end with the higher field counts.
TIE = 5e-3
# Lines are kept while the potential, and the field along them, move by less than this share of their highest.
NEARBY = 0.1
# This many of the likeliest sites by each estimate are traced, overall and of each kind.
PER_ESTIMATE, PER_KIND = 16, 8
# A site further down the ranking is traced if its field is at least the highest over this factor.
RUNNER_UP = 1.6
# New lines are traced for this many times as many sites, since the next field may rank others higher. The factor is
# cubed once earlier lines have had to be replaced.
SPARE = 1.4


@dataclass(frozen=True, eq=False)
class Inception:
    """The discharge that starts at the lowest voltage among some sites."""

    kv_peak: float
    line_mm: Floats
    """Its field line [point, axis] in the mesh's coordinates, from where it starts."""
    starts_on: str
    """The kind of site: live, ground, wall, floating, droplet, film edge, solid or void."""


@dataclass(frozen=True, eq=False)
class Inceptions:
    """The inception voltage of each screened site, in peak kV for dry air at a low frequency."""

    screening: Screening
    streamer_kv: Floats
    """The streamer inception. It is `NEVER_KV` for a site whose lines were not traced."""
    short_line_kv: Floats
    lines: FieldLines
    best_lines: Indices
    """The number of each traced site's critical line."""

    @property
    def discharge_kv(self) -> Floats:
        """Each site's partial-discharge inception: the lower of its streamer's and its short line's."""
        return np.minimum(self.streamer_kv, self.short_line_kv)

    def first_streamer(self) -> Inception | None:
        return self.first(self.streamer_kv)

    def partial_discharge(self) -> Inception | None:
        return self.first(self.discharge_kv)

    def first(self, voltages: Floats) -> Inception | None:
        """Return the discharge that has the lowest of these voltages, which run over the screened sites."""
        if (least := voltages.min(initial=NEVER_KV)) >= NEVER_KV:
            return None
        screened = self.screening.screened
        tied = np.flatnonzero(voltages <= (1 + TIE) * least)
        on_metal = screened.sites.on_metal[screened.numbers[tied]]
        site = tied[np.lexsort((self.screening.estimates[0, tied], ~on_metal))[0]]
        line = self.line_of(site, short=voltages[site] < self.streamer_kv[site])
        return Inception(float(least), line, str(screened.sites.kinds[screened.numbers[site]]))

    def line_of(self, site: int, short: bool = False) -> Floats:
        """Return the points of a site's critical field line, or of its weakest short line."""
        if not short:
            return self.lines.points_of(self.best_lines[site])
        row = np.searchsorted(self.screening.short_lines.rows, site)
        return np.asarray(self.screening.short_line_ends[row])


def likeliest(screening: Screening, among: Mask | None = None, spare: float = 1.0) -> Indices:
    """Return the screened sites that are likeliest to have the lowest inception."""
    rows = np.arange(screening.estimates.shape[1]) if among is None else np.flatnonzero(among)
    estimates = np.maximum(screening.estimates[:, rows], screening.estimates[0, rows])
    estimates = np.vstack([estimates, screening.short_line_kv[rows]])
    best = lowest(estimates, round(spare * PER_ESTIMATE))
    return np.unique(rows[best[np.take_along_axis(estimates, best, axis=1) < NEVER_KV]])


def runners_up(screening: Screening) -> Indices:
    """Return sites from ever further down the ranking. On a fine mesh, the likeliest all lie in one place."""
    at_wall = screening.estimates[0]
    ranks = (PER_ESTIMATE * 1.4 ** np.arange(1, 9)).astype(int)
    rows = np.argsort(at_wall)[ranks[ranks < len(at_wall)]]
    return np.asarray(rows[at_wall[rows] < RUNNER_UP * at_wall.min(initial=np.inf)])


def likeliest_of(screening: Screening, wanted: Iterable[str], spare: float = 1.0) -> Indices:
    """Return the likeliest sites of each of those kinds alone."""
    screened, rankings = screening.screened, np.array([screening.estimate, screening.estimates[0]])
    kinds = screened.sites.kinds[screened.numbers]
    groups = (np.flatnonzero(kinds == kind) for kind in wanted)
    best = (own[np.argsort(rankings[:, own])[:, : round(spare * PER_KIND)].ravel()] for own in groups)
    return np.concatenate([np.empty(0, int), *best])


def streamers_of_each_kind(field: Field, found: Inceptions) -> Floats:
    """Return `found.streamer_kv`, with the likeliest sites traced for each kind that the routes have passed over."""
    screening, voltages = found.screening, found.streamer_kv.copy()
    screened = screening.screened
    of_kinds = (likeliest_of(screening, [kind]) for kind in screened.sites.by_kind)
    untraced = [rows for rows in of_kinds if len(rows) and voltages[rows[0]] >= NEVER_KV]
    if untraced:
        rows = np.unique(np.concatenate(untraced))
        lines = FieldLines(field, screened.sites, screened.numbers[rows])
        lines.trace(screening.density)
        each = streamer_voltages(np.array(lines.fields), np.array(lines.steps), screening.density)
        voltages[rows] = each.reshape(len(rows), -1).min(axis=1)
    return voltages


class Tracer:
    """Finds the inceptions in one field after another on a mesh. A field close to the last traced one keeps its lines.

    The drop in potential along a line hardly depends on a slight turn of it, so that error is of second order.
    """

    def __init__(self, fallback: "Tracer | None" = None) -> None:
        """Until it has traced lines of its own, it tries those of the `fallback`."""
        self._fallback = fallback
        self._traced: tuple[FieldLines, float] | None = None

    def inceptions(
        self, field: Field, screening: Screening, *wanted: Indices, spare: Sequence[Indices] = ()
    ) -> Inceptions:
        """Trace the likeliest sites, and the `wanted` ones too. Those are positions among the screened sites.

        The `spare` ones are traced along with them, for the next field or air to use.
        """
        screened, density = screening.screened, screening.density
        counted = np.unique(np.concatenate([likeliest(screening), *wanted]))
        if not (kept := self._kept(field, screened.numbers[counted], density)):
            more = likeliest(screening, spare=SPARE ** (3 if self._traced else 1))
            traced = np.unique(np.concatenate([counted, more, *spare]))
            lines = FieldLines(field, screened.sites, screened.numbers[traced])
            lines.trace(density)
            self._traced, kept = (lines, density), (lines, np.array(lines.fields))
        lines, fields = kept
        each = screened.points.shape[1]
        own = np.searchsorted(lines.numbers, screened.numbers[counted])[:, None] * each + np.arange(each)
        voltages = np.empty(own.shape)
        if len(own):
            steps = np.array(lines.steps)[:, own.ravel()]
            voltages = streamer_voltages(fields[:, own.ravel()], steps, density).reshape(own.shape)
        streamer = np.full(len(screened.numbers), NEVER_KV)
        best_lines = np.zeros(len(streamer), int)
        streamer[counted], best_lines[counted] = voltages.min(axis=1), own[:, 0] + voltages.argmin(axis=1)
        return Inceptions(screening, streamer, screening.short_line_kv, lines, best_lines)

    def _kept(self, field: Field, numbers: Indices, density: float) -> tuple[FieldLines, Floats] | None:
        """Return the kept lines and this field along them, if they can stand for its own."""
        if not (traced := self._traced or (self._fallback and self._fallback._traced)) or not len(numbers):
            return None
        lines, own_density = traced
        if not np.isin(numbers, lines.numbers).all() or abs(density / own_density - 1) >= NEARBY:
            return None
        if np.abs(field.values - lines.field.values).max() >= NEARBY:
            return None
        fields, before = lines.fields_of(field), np.array(lines.fields)
        return (lines, fields) if np.abs(fields - before).max() < NEARBY * before.max() else None
