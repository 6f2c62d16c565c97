"""The report of a case in the weather of a log."""

import pandas as pd

from fieldsim.climatology.risk import NOTABLE, Risk
from fieldsim.report.figures import weather_figures
from fieldsim.report.figures.canvas import house_style
from fieldsim.report.page import Block, Chart, Facts, Page, Section, Table, Text, Tile, shown
from fieldsim.report.pages.inputs import settings_facts
from fieldsim.report.text import weather_summary
from fieldsim.report.text.weather_summary import EVENT_WORDS, hours
from fieldsim.versions import versions

# A log of at least so many days gets a calendar.
CALENDAR_FROM = 7
# The figure of an episode shows this much before and after it.
AROUND_AN_EPISODE = pd.Timedelta(hours=18)
MINUTES = "%Y-%m-%d %H:%M"


@house_style()
def weather_page(risk: Risk) -> Page:
    totals, covered = risk.totals, float(risk.log.hours.sum())
    counted = {words: totals[f"{name}_hours_at_risk"] for name, words in EVENT_WORDS.items()}
    tiles = [
        Tile(words, hours(value), "h with dew" if words == "Dew" else "h at risk", _share(value, covered))
        for words, value in (counted | {"Dew": totals["dew_hours"]}).items()
    ]
    meaning = (
        f"An event's hours at risk are its probability at {weather_summary.applied(risk)}, summed over the "
        f"{hours(covered)} hours of the log. The probability comes from the event's 90 % interval, so it says how "
        "sure the model is, and not how often a part fails. Use the hours to compare designs, sites and heating."
    )
    lead = [Text(meaning), *(Text(note, caution=True) for note in risk.notes), *_at_a_glance(risk)]
    sections = [Section("The worst episodes", _episodes(risk)), *_heating(risk), Section("The inputs", _inputs(risk))]
    headline = list(EVENT_WORDS).index(risk.most_severe_event)
    return Page("weather", "Weather report", risk.case.name, tiles, lead, sections, headline)


def _share(value: float, covered: float) -> str:
    return f"{shown(round(100 * value / covered, 2), 3)} % of the time"


def _at_a_glance(risk: Risk) -> list[Block]:
    rows, caption = risk.table, "The weather, the state of the surface, and the probability of each event."
    if period := weather_figures.period_of(rows):
        caption += f" Bands span each {weather_figures.PERIODS[period]}, and the lower two panels show its means."
    charts: list[Block] = [Chart("course", weather_figures.time_series(rows, risk.log.restarts), caption)]
    if (rows["time"].iloc[-1] - rows["time"].iloc[0]).days >= CALENDAR_FROM:
        caption = f"The probability of {EVENT_WORDS[risk.most_severe_event].lower()}. Grey marks gaps in the log."
        charts.insert(0, Chart("calendar", weather_figures.calendar(rows, risk.most_severe_event), caption))
    return charts


def _episodes(risk: Risk) -> list[Block]:
    episodes, words = risk.episodes, EVENT_WORDS[risk.most_severe_event].lower()
    if episodes.empty:
        return [Text(f"No event ever reaches a probability of {100 * NOTABLE:g} %.")]
    header = ["From", "To", "Hours", "Hours at risk", "Highest probability (%)", "Most dew (g/m²)", "Most rain (mm/h)"]
    rows = []
    for start, end, length, at_risk, chance, *water in episodes.itertuples(index=False):
        numbers = (round(each, 1) for each in (length, at_risk, 100 * chance, *water))
        rows.append((f"{start:{MINUTES}}", f"{end:{MINUTES}}", *numbers))
    note = f"Periods in which the probability of {words} is nearer to its highest value than to its lowest."
    start, end = episodes.loc[0, ["start", "end"]]
    near = risk.table["time"].between(start - AROUND_AN_EPISODE, end + AROUND_AN_EPISODE).to_numpy()
    blocks: list[Block] = [Table(header, rows, note)]
    if 1 < near.sum() < len(near) / 2:
        figure = weather_figures.time_series(risk.table[near], risk.log.restarts[near])
        blocks.append(Chart("episode", figure, "The worst episode, with the hours before and after it."))
    return blocks


def _heating(risk: Risk) -> list[Section]:
    if len(risk.heating) < 2:
        return []
    note = (
        "The first row is the case as it is. Each other row is the case with that condensation.heating_k. The power is "
        "the mean loss of the exposed insulation by convection and radiation, including the heat that offsets any "
        "subcooling. It leaves out the fittings and the heater's own losses."
    )
    chart = Chart("heating", weather_figures.heating(risk.heating), "Hours with dew, and hours at risk of each event.")
    return [Section("Heating", [chart, Table(*weather_summary.heating_table(risk), note)])]


def _inputs(risk: Risk) -> list[Block]:
    log, problem = risk.log, risk.simulation.problem
    first, last = (f"{each:{MINUTES}}" for each in log.times[[0, -1]].tolist())
    read = {"file": log.source, "rows": f"{len(log.times):,}, from {first} to {last}", **log.columns}
    part = {"Arrangement": f"{problem.arrangement.description}; {problem.waveform.description}."}
    replaced = "The log's columns replace the matching values of the case's air."
    case = settings_facts(risk.case.resolved())
    return [Facts(part), Text(replaced), Facts(read, "The log"), *case, Facts(versions(), "Versions")]
