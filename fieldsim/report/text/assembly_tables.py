"""The tables of a part with many conductors, which the terminal and the report share."""

import math

from fieldsim.case.check_names import CHECKS
from fieldsim.rating.assessment import Assessment
from fieldsim.report.page import Table
from fieldsim.report.text.scale import Scale
from fieldsim.simulation.results.conductors import Capacitances, conductor_potentials, solid_voltages

# The width of a line in the terminal or in print, and that of a number with its padding [characters].
LINE, CELL = 80, 11


def gap_table(a: Assessment) -> Table:
    columns: dict[str, list[object]] = {
        "Between": [gap.conductors[0] for gap in a.gaps],
        "and": [gap.conductors[1] for gap in a.gaps],
        "Arcing (mm)": [gap.arcing_mm for gap in a.gaps],
        "Creepage (mm)": [gap.creepage_mm for gap in a.gaps],
        f"Flashover ({a.events.arc.unit})": [gap.flashover.quoted[0] for gap in a.gaps],
    }
    note = "A gap's flashover is the source voltage at which that gap alone would fail."
    if any(gap.kind == "phase to phase" for gap in a.gaps):
        columns["Ratio"] = [gap.voltage_ratio for gap in a.gaps]
        note += " The ratio is the voltage across the gap divided by the source voltage."
    if any(gap.margin for gap in a.gaps):
        columns["Margin"] = [gap.margin for gap in a.gaps]
    if a.verdict:
        columns["In the check"] = [CHECKS.get(gap.governing or "") for gap in a.gaps]
        columns["Outcome"] = [gap.outcome for gap in a.gaps]
        note += " The margin is the gap's lowest against flashover, in service and in the withstand tests."
    return Table(list(columns), list(zip(*columns.values(), strict=True)), note, title="Gaps, the weakest first")


def conductor_tables(a: Assessment, capacitances: Capacitances | None) -> list[Table]:
    return _potential_tables(a) + (capacitance_tables(capacitances) if capacitances else [])


def _potential_tables(a: Assessment) -> list[Table]:
    """Return the conductors' potentials and the solids' voltages, unless every conductor is simply live or earthed."""
    conductors, scale = conductor_potentials(a.simulation), Scale.of(a)
    if all(each.role != "floating" for each in conductors.values()) and len(a.simulation.specimen.phases) == 1:
        return []
    at = f"kV at {scale.words.removesuffix(' applied')}"
    potentials = [(name, c.role, scale.kv * c.potential_kv, c.phase_deg) for name, c in conductors.items()]
    tables = [
        Table(["Conductor", "Role", at, "Phase (°)"], potentials, "Magnitudes, against earth.", title="Potentials")
    ]
    if solids := solid_voltages(a.simulation):
        rows = [(name, scale.kv * share, 100 * share) for name, share in solids.items()]
        note = "The highest voltage between the conductors that a solid touches."
        tables.append(Table(["Solid", at, "% of source voltage"], rows, note, title="Voltage across each solid"))
    return tables


def capacitance_tables(matrix: Capacitances) -> list[Table]:
    """Return the capacitance matrix [pF], split into several tables if it is wider than a line."""
    note = (
        "Maxwell's matrix of the clean part: the charge on the row's conductor for 1 V on the column's, with all "
        "others earthed. The capacitance between two conductors is the negative of their entry."
    )
    names, tables = list(matrix), []
    cell = max(CELL, *(len(word) + 2 for name in names for word in name.split()))
    count = max((LINE - max(map(len, names))) // cell, 1)
    for first in range(0, len(names), count):
        columns = names[first : first + count]
        part = f", part {first // count + 1} of {math.ceil(len(names) / count)}" * (len(names) > count)
        rows = [(name, *(row[column] for column in columns)) for name, row in matrix.items()]
        tables.append(Table(["", *columns], rows, "" if first else note, title=f"Capacitances (pF){part}"))
    return tables
