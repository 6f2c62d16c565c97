"""The result of one case, as users see it in Python and in result.json."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fieldsim import report as reports
from fieldsim import simulation as simulations
from fieldsim.api.reporting import Reporting
from fieldsim.case.model import Case
from fieldsim.errors import InputError
from fieldsim.versions import versions
from geometries.arrays import Complexes

if TYPE_CHECKING:
    import pandas as pd

    from fieldsim.analysis.distances import Distances
    from fieldsim.analysis.peaks import Peak
    from fieldsim.rating.assessment import Assessment
    from fieldsim.rating.checks import Check, Verdict
    from fieldsim.rating.gaps import GapMargin
    from fieldsim.rating.weather_sensitivity import WeatherLoss
    from fieldsim.simulation import MeshCheck, Simulation
    from fieldsim.simulation.record import Terminal
    from fieldsim.simulation.results.applied import Applied
    from fieldsim.simulation.results.conductors import Capacitances, ConductorPotential
    from fieldsim.simulation.results.criteria import Criteria
    from fieldsim.simulation.results.governing_route import GoverningRoute
    from fieldsim.simulation.weather.surface import Surface
    from fieldsim.voltage.prediction import Events, Voltage

RESULT_FORMAT = 1


class FieldValues(NamedTuple):
    """The potential and the field at some points, as phasors for an applied voltage of 1 kV."""

    potential_kv: Complexes
    field_kv_cm: Complexes
    """Its last axis is x, y, z."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(Reporting):
    """The voltages, checks and field of one case. Fields are for an applied voltage of 1 kV."""

    assessment: Assessment
    mesh_check: MeshCheck | None = None
    capacitances_pf: Capacitances | None = None
    """The Maxwell capacitance matrix by the conductors' names, if it was asked for."""

    @property
    def case(self) -> Case:
        return self.assessment.case

    @property
    def simulation(self) -> Simulation:
        return self.assessment.simulation

    @property
    def events(self) -> Events:
        return self.assessment.events

    @property
    def checks(self) -> dict[str, Check]:
        """The checks against the rating, by name. A case without a rating has none."""
        return self.assessment.checks

    @property
    def verdict(self) -> Verdict | None:
        return self.assessment.verdict

    @property
    def gaps(self) -> list[GapMargin]:
        """Each pair of conductors that can flash over, the weakest first."""
        return self.assessment.gaps

    @property
    def conductors(self) -> dict[str, ConductorPotential]:
        return simulations.results.conductors.conductor_potentials(self.simulation)

    @property
    def solid_voltages_kv(self) -> dict[str, float]:
        """The voltage across each solid that touches two conductors, such as each disc of a string."""
        return simulations.results.conductors.solid_voltages(self.simulation)

    @property
    def applied(self) -> Applied | None:
        return self.assessment.applied

    @property
    def cliffs(self) -> list[WeatherLoss]:
        """The sensitivity to weather: each slight change of the weather that would lower a voltage by much."""
        return self.assessment.weather_losses

    @property
    def corona(self) -> Voltage | None:
        """The inception of corona or partial discharge. It is None where no gas lies in the field."""
        return self.events.corona

    @property
    def voltage(self) -> Voltage:
        """The arc inception voltage."""
        return self.events.arc

    @property
    def flashover(self) -> Voltage:
        return self.events.flashover

    @property
    def route(self) -> GoverningRoute:
        """The route of the flashover."""
        return self.assessment.route

    @property
    def surface(self) -> Surface:
        return self.simulation.surface

    @property
    def features(self) -> dict[str, float]:
        return self.simulation.features

    @property
    def criteria(self) -> Criteria:
        return self.simulation.criteria

    @property
    def corona_sites_kv_peak(self) -> dict[str, float]:
        """The corona inception of each kind of site alone, from physics without fitted constants."""
        return self.simulation.corona_sites

    @property
    def distances(self) -> Distances:
        return self.simulation.distances

    @property
    def peaks(self) -> dict[str, Peak]:
        return self.simulation.peaks

    @property
    def terminal(self) -> Terminal:
        return self.simulation.terminal

    @property
    def timings_s(self) -> dict[str, float]:
        s = self.simulation.stages_s
        return {
            "mesh": s["mesh"],
            "solve": s["assembly"] + s["solve"],
            "analysis": s["estimate"] + s["profile"] + s["criteria"],
        }

    @property
    def profile(self) -> pd.DataFrame:
        import pandas as pd  # Only here, so that a plain run need not load it.

        return pd.DataFrame(reports.exports.result_files.profile_columns(self.simulation.profile))

    def field_at(self, points: ArrayLike) -> FieldValues:
        """Return potential and field at points [..., x y z] in mm. Both are NaN in metal and outside the model.

        In a section, two coordinates name a point in the plane of its drawing.
        """
        field, symmetry = self.simulation.field, self.simulation.specimen.symmetry
        given = symmetry.in_space(np.asarray(points, float))
        if given.shape[-1:] != (3,):
            raise InputError(f"Points of the shape {given.shape} are not allowed. Give [[x, y, z], ...] in mm.")
        flat = given.reshape(-1, 3)
        values = np.full((len(flat), 4), np.nan, complex)
        finite = np.flatnonzero(np.isfinite(flat).all(axis=1))
        for rows in np.array_split(finite, len(finite) // 5000 + 1):
            found = field.system.locator.locate(symmetry.folded(flat[rows]))
            potential, strength = field.at(found)
            inside = np.column_stack([potential, 10 * symmetry.unfolded_vectors(strength, flat[rows])])
            values[rows[found.cells >= 0]] = inside[found.cells >= 0]
        return FieldValues(values[:, 0].reshape(given.shape[:-1]), values[:, 1:].reshape(given.shape))

    def to_dict(self) -> dict[str, Any]:
        """Return the content of result.json."""
        s = self.simulation
        mesh = {
            "unknowns": s.field.system.unknowns,
            "order": s.field.system.space.order,
            "cells": len(s.field.mesh.cells),
            "half_model": s.specimen.symmetry.copies == 2,
            "iterations": s.field.iterations,
            "estimated_error_percent": s.estimated_error_percent,
        }
        document = {
            "format": RESULT_FORMAT,
            "name": self.case.name,
            "case": self.case.resolved(),
            "versions": versions(),
            "corona": self.corona and _plain(self.corona, keep_none=False),
            "voltage": _plain(self.voltage, keep_none=False),
            "flashover": _plain(self.flashover, keep_none=False),
            "route": _plain(self.route),
            "gaps": [_plain(gap) | {"flashover": _plain(gap.flashover, keep_none=False)} for gap in self.gaps],
            "conductors": {name: _plain(each) for name, each in self.conductors.items()},
            "solid_voltages_kv": self.solid_voltages_kv,
            "cliffs": [_plain(cliff) for cliff in self.cliffs],
            "warnings": reports.text.summary.warnings(self.assessment),
            "criteria": self.criteria.to_dict(),
            "corona_sites_kv_peak": s.corona_sites,
            "distances": _plain(self.distances),
            "peaks": {name: _plain(peak) for name, peak in self.peaks.items()},
            "features": self.features,
            "terminal": _plain(self.terminal),
            "surface": _plain(self.surface),
            "mesh": mesh,
            "timings_s": self.timings_s,
        }
        if self.capacitances_pf:
            document["capacitances_pf"] = self.capacitances_pf
        if droplets := s.specimen.droplets:
            document["droplets_mm"] = (droplets.bases.round(3) + 0.0).tolist()
        if self.checks:
            document["checks"] = {name: _plain(check) for name, check in self.checks.items()}
        optional = {"verdict": self.verdict, "applied": self.applied, "mesh_check": self.mesh_check}
        return document | {name: _plain(record) for name, record in optional.items() if record}

    def save(self, folder: Path | str, *, msh: bool = False, report: bool = True) -> None:
        """Write result.json, profile.csv, field.vtu and report.html into the folder, and with `msh` mesh.msh."""
        reports.exports.result_files.write_results(Path(folder), self.to_dict(), self.simulation, msh)
        if report:
            self.save_report(Path(folder) / "report.html")

    def _page(self) -> reports.page.Page:
        return reports.pages.case_page.case_page(self.assessment, self.mesh_check, self.capacitances_pf)

    def __repr__(self) -> str:
        v, (kv, low, high) = self.voltage, self.voltage.quoted
        return f"<Result {self.case.name}: {kv:.3g} {v.unit} ({low:.3g} to {high:.3g}), {v.basis}>"


def _plain(record: Any, keep_none: bool = True) -> dict[str, Any]:
    """Return a dataclass as the dictionaries and lists that JSON can hold."""
    return {name: _listed(value) for name, value in asdict(record).items() if keep_none or value is not None}


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _listed(each) for name, each in value.items()}
    return [_listed(each) for each in value] if isinstance(value, tuple) else value
