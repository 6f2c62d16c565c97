"""The report of a sweep, with the figures that suit the number and kind of its keys."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from fieldsim.case.check_names import check_title
from fieldsim.case.model import Report
from fieldsim.physics.events import EVENTS
from fieldsim.rating.checks import NO_TYPE_TEST
from fieldsim.report.figures import canvas, sensitivity_figures, sweep_figures
from fieldsim.report.figures.sweep_axes import Key
from fieldsim.report.figures.sweep_figures import Quantity, Threshold
from fieldsim.report.page import Block, Chart, Facts, Page, Section, Table, Text, Tile, kilovolts, shown
from fieldsim.report.pages.inputs import settings_facts, titles
from fieldsim.report.text.key_labels import in_words
from fieldsim.report.text.summary import INTERVAL
from fieldsim.report.text.sweep_columns import PERCENTILE, cautions, headers, readable
from fieldsim.sweeps.store import MANIFEST, read_manifest
from fieldsim.sweeps.tables import OK, SEED, SweepTables
from predictor.variance_shares import variance_shares

PREFIXES = {"corona_": "corona", "": "arc", "flashover_": "flashover"}
MOST_PANELS = 9
MARGIN = "_check_margin"


@canvas.house_style()
def sweep_page(sweep: SweepTables) -> Page:
    sweep = replace(sweep, table=readable(sweep.table, sweep.keys))
    table, summary, kv, unit = sweep.table, sweep.summary, f"kv_{sweep.unit}", f"kV {sweep.unit}"
    solved = table[table["status"] == OK]
    given = list(table.columns[: table.columns.get_loc("status")])
    named = headers(sweep.unit)
    tiles, lead, sections = [], list[Block](), []
    if sweep.failed:
        lead.append(Text(f"{sweep.failed:,} of {len(table):,} points failed. Their reasons follow below.", True))
    lead += [Text(note, caution=True) for note in cautions(solved)]
    if "verdict_passed" in solved:
        passed = solved["verdict_passed"].dropna().astype(bool)
        marginal = np.count_nonzero(solved.get("verdict_outcome", "") == "marginal")
        remark = f"{marginal:,} more {'is' if marginal == 1 else 'are'} marginal. " * bool(marginal) + NO_TYPE_TEST
        tiles.append(Tile("Points that pass", f"{passed.sum():,}", f"of {len(passed):,}", remark, not passed.any()))
        lead += [Text(note, caution=True) for note in solved.get("verdict_note", pd.Series()).dropna().unique()]
    if len(solved):
        for label, row in (("Lowest", solved[kv].idxmin()), ("Highest", solved[kv].idxmax())):
            where = "; ".join(f"{in_words(key)}: {shown(table.at[row, key])}"[:70] for key in sweep.keys[:4])
            tiles.append(Tile(f"{label} arc inception voltage", kilovolts(table.at[row, kv]), unit, where))
        lead += _charts(sweep, summary)
    learned = ", ".join(f"{count:,} from {basis}" for basis, count in solved["basis"].value_counts().items())
    tiles.append(Tile("Points solved", f"{len(solved):,}", f"of {len(table):,}", learned))
    if sweep.failed:
        failures = table.loc[table["status"] != OK, [*given, "status"]].rename(columns={"status": "Reason"})
        sections.append(Section("Failed points", [Table.of(failures)]))
    if summary is not None:
        note = f"Arc inception in {unit}. The interval is averaged over the layouts. summary.csv has every event."
        rows = summary.filter([*given, *named]).rename(columns=named)
        sections.append(Section("Over the droplet layouts", [Table.of(rows, note)]))
    if len(solved):
        note = f"In {unit}. results.csv holds every point, with its criteria and features."
        sections.append(Section("The points", [Table.of(solved.filter([*given, *named]).rename(columns=named), note)]))
    asked = {}
    if (sweep.folder / MANIFEST).exists():
        manifest = read_manifest(sweep.folder)
        asked = manifest["case"].get("report", {})
        facts = [*settings_facts(manifest["case"]), Facts(manifest["versions"], "Versions")]
        sections.append(Section("The base case", facts))
    title, block = titles(sweep.name, Report.model_validate(asked))
    return Page("sweep", "Sweep report", title, tiles, lead, sections, title_block=block)


def _applied(sweep: SweepTables) -> Threshold | None:
    """Return the applied voltage for each row that is drawn, or None if the sweep has none."""
    kv = (sweep.table[f"low_kv_{sweep.unit}"] / sweep.table.get("margin", np.nan)).map("{:.4g}".format).astype(float)
    if SEED in sweep.keys:
        others = [sweep.table[key] for key in sweep.keys if key != SEED]
        kv = kv.groupby(others or (lambda _: 0), sort=False, dropna=False).first()
    if not (count := kv.nunique()):
        return None
    return Threshold(kv.to_numpy(), f"applied, {kilovolts(kv.max())} kV" if count == 1 else "applied")


def _events(sweep: SweepTables, summary: pd.DataFrame | None) -> dict[str, Quantity]:
    """Return the voltage of each event, by the name of its figure."""
    kv, table, applied, found = f"kv_{sweep.unit}", sweep.table, _applied(sweep), {}
    for prefix in (prefix for prefix, event in PREFIXES.items() if event in ("arc", *sweep.other_events)):
        roles = {f"{prefix}{kv}": "value", f"{prefix}low_{kv}": "low", f"{prefix}high_{kv}": "high"}
        if summary is not None:
            roles = {f"mean_{column}": role for column, role in roles.items()}
            roles |= {} if prefix else {f"std_{kv}": "std", f"p5_{kv}": "p5"}
        points = (table if summary is None else summary)[list(roles)].rename(columns=roles).astype(float)
        name = f"{EVENTS[PREFIXES[prefix]]} voltage"
        found[prefix.rstrip("_") or "voltage"] = Quantity(name, f"kV {sweep.unit}", points, applied)
    return found


def _margins(rows: pd.DataFrame, names: Mapping[str, str]) -> list[Quantity]:
    """Return a quantity for each of the named margin columns that the sweep has."""
    passing = Threshold(np.ones(len(rows)), "just passes")
    return [
        Quantity(name, "", rows[[column]].set_axis(["value"], axis=1).astype(float), passing)
        for column, name in names.items()
        if column in rows
    ]


def _charts(sweep: SweepTables, summary: pd.DataFrame | None) -> list[Chart]:
    rows, events = sweep.table if summary is None else summary, _events(sweep, summary)
    arc, given = events["voltage"], [Key.of(rows[name]) for name in sweep.keys if name != SEED]
    keys, points = [key for key in given if len(key.levels) > 1], arc.points
    if not keys and summary is not None:
        voltages = sweep.table[f"kv_{sweep.unit}"].dropna()
        figure = sweep_figures.histogram(voltages, points["value"][0], points["p5"][0], arc.label)
        return [Chart("layouts", figure, "The predicted voltage over the random droplet layouts.")]
    if len(keys) == 2:
        verdicts = _margins(rows, dict.fromkeys(["verdict_margin", "min_verdict_margin"], "Verdict margin"))
        wanted = dict(zip(["verdict"], verdicts, strict=False)) | {"voltage": arc} | events
        charts = [chart for stem, each in wanted.items() for chart in _two_key_charts(keys, each, stem)]
        return charts or _ranking(keys, arc)
    if len(keys) > 2:
        return _ranking(keys, arc)
    key = (keys or given)[0]
    charts, checks = [], {name: check_title(name.removesuffix(MARGIN)) for name in rows if name.endswith(MARGIN)}
    if margins := _margins(rows, checks | {"min_verdict_margin": "The verdict, in the worst layout"}):
        figure = sweep_figures.together(key, margins, "Margin = available / required")
        charts.append(Chart("checks", figure, "The part passes where every margin is at least 1."))
    if sweep.other_events:
        plain = [replace(each, points=each.points[["value", "low", "high"]]) for each in events.values()]
        figure = sweep_figures.together(key, plain, f"Voltage ({arc.unit})")
        charts.append(Chart("events", figure, "The three events, with their 90 % intervals as bars side by side."))
    charts.append(Chart("voltage", sweep_figures.curve(key, arc), INTERVAL))
    if summary is None and sweep.other_events and len(key.levels) == len(points) > 1:
        caption = "The discharge criteria, from physics alone. A line ends where its event cannot happen."
        charts.append(Chart("criteria", sweep_figures.criteria(key, rows, sweep.unit), caption))
    return charts


def _two_key_charts(keys: list[Key], quantity: Quantity, stem: str) -> list[Chart]:
    """Return curves if one of the two keys has few values, and a heat map if the points fill a grid."""
    family, key = sorted(keys, key=lambda each: (each.numeric or len(each.levels) > 8, len(each.levels)))
    cells, points, charts = len(key.levels) * len(family.levels), quantity.points, []
    if len(family.levels) <= len(canvas.PALETTE) and len(points) >= min(cells, 3 * len(family.levels)):
        spread = f" Thin bars are ± 1 standard deviation over the layouts, and dashes the {PERCENTILE}."
        caption = f"{quantity.name}." + " Bars show the 90 % intervals." * ("low" in points) + spread * ("p5" in points)
        charts.append(Chart(stem, sweep_figures.curves(key, family, quantity), caption))
    once = len(np.unique(key.codes * len(family.levels) + family.codes)) == len(points)
    if once and cells <= 2 * len(points) and len(family.levels) > 2 and (stem == "voltage" or not charts):
        caption = "A cell for each pair of values. Grey cells failed or were not part of the sweep."
        figure = sweep_figures.heat_map(key, family, points["value"], quantity.label)
        charts.append(Chart("map" if stem == "voltage" else f"{stem}-map", figure, caption))
        if "p5" in points:
            figure = sweep_figures.heat_map(key, family, points["p5"], f"{PERCENTILE} ({quantity.unit})")
            charts.append(Chart("map-low", figure, f"The same for the {PERCENTILE} of the layouts, not their mean."))
    return charts


def _ranking(keys: list[Key], quantity: Quantity) -> list[Chart]:
    values, by_name = quantity.points["value"], {key.name: key for key in keys}
    columns = pd.DataFrame({key.name: key.positions if key.numeric else key.codes.astype(str) for key in keys})
    shares = variance_shares(columns, np.log(values.where(values > 0)), computed=True)
    ranked = [by_name[name] for name in shares.index[:MOST_PANELS]]
    return [
        Chart("sensitivity", *sensitivity_figures.shares(shares)),
        Chart("effects", sweep_figures.effects(ranked, quantity), "Every point against each key."),
    ]
