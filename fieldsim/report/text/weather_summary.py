"""The risk over a weather log in words and tables, which the terminal and the report share."""

from fieldsim.climatology.forecasting import RESULT_NAMES
from fieldsim.climatology.risk import Risk
from fieldsim.physics.events import EVENTS
from fieldsim.report.page import kilovolts, shown

EVENT_WORDS = {name: EVENTS[event] for event, name in RESULT_NAMES.items()}


def hours(value: float) -> str:
    """Return hours as text, with fewer decimals for larger values."""
    return "0" if value < 0.005 else f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"


def applied(risk: Risk) -> str:
    return f"{kilovolts(risk.case.applied_kv or 0.0)} kV {risk.simulation.problem.waveform.unit}"


def headline(risk: Risk) -> str:
    totals = risk.totals
    at_risk = ", ".join(
        f"{words.lower()} {hours(totals[f'{name}_hours_at_risk'])}" for name, words in EVENT_WORDS.items()
    )
    return f"{risk.case.name} at {applied(risk)}, over {hours(risk.log.hours.sum())} hours. Hours at risk: {at_risk}."


def heating_table(risk: Risk) -> tuple[list[str], list[list[str]]]:
    header = ["Above air (K)", "W/m²", "W", "Dew (h)", "Corona (h)", "Arc (h)", "Flashover (h)"]
    rows = [
        ["unheated" if kelvin != kelvin else f"{kelvin:g}", shown(per_area, 3), shown(watts, 3), *map(hours, totals)]
        for kelvin, per_area, watts, *totals in risk.heating.itertuples(index=False)
    ]
    return header, rows
