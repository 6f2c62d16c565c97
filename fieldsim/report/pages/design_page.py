"""The report of a design question, and of a design curve."""

import pandas as pd

from fieldsim.case.check_names import check_title
from fieldsim.case.model import Case
from fieldsim.rating.checks import NO_TYPE_TEST
from fieldsim.report.figures import canvas, design_figures, sweep_figures
from fieldsim.report.figures.sweep_axes import Key
from fieldsim.report.figures.sweep_figures import Quantity
from fieldsim.report.page import Block, Chart, Page, Section, Table, Text, Tile, shown
from fieldsim.report.pages.case_page import case_page
from fieldsim.report.pages.inputs import titles
from fieldsim.report.text.key_labels import in_words
from fieldsim.report.text.summary import quoted_title
from fieldsim.report.text.sweep_columns import readable
from fieldsim.sizing.answer import Answer
from fieldsim.sizing.question import Question
from fieldsim.sizing.search import least
from fieldsim.sweeps.tables import OK


@canvas.house_style()
def design_page(answer: Answer) -> Page:
    """Return a page with the answer of a design search, followed by the report of the resulting case."""
    page, question, name = case_page(answer.assessment), answer.question, in_words(answer.question.key)
    lead: list[Block] = [Text(answer.note(quoted_title), alarming=not answer.passes)]
    if answer.passes:
        side = f"or {answer.safe_side}" if answer.safe_side else ""
        tile = Tile(name, f"{answer.value:.5g}", side, f"For a margin of {question.margin:g}")
    else:
        closest = f"The closest is shown, {answer.objective(answer.point):.5g}"
        tile = Tile(name, "None passes", remark=closest, alarming=True)
    sections = [Section(f"The part at {question.in_words(answer.point)}", page.lead), *page.sections]
    if question.minimise:
        caption = "Each mark is one trial. The line follows the best that has passed so far."
        lead += [_values(answer), Chart("search", design_figures.progress(answer), caption)]
        caption = "The least margin of each trial, against each key. The other keys differ between the marks."
        chart = Chart("trials", design_figures.by_key(answer), caption)
        sections.insert(0, Section("The trials", [chart, _trials(answer)]))
    else:
        caption = "The margins at each value that was tried. The lines only join the points."
        lead.append(Chart("search", design_figures.margins(answer), caption))
    tiles = [tile, *page.tiles]
    return Page("design", "Design report", page.title, tiles, lead, sections, title_block=page.title_block)


def _values(answer: Answer) -> Table:
    ranges = zip(answer.question.ranges.items(), answer.point, strict=True)
    rows = [(key, f"{value:g}", f"{limits.low:g} to {limits.high:g}") for (key, limits), value in ranges]
    return Table(("Key", "Answer" if answer.passes else "Closest", "Range"), rows)


def _trials(answer: Answer) -> Table:
    """Return the table of trials. Points that give no valid part are only counted."""
    question, rows = answer.question, []
    for number, (point, margins) in enumerate(answer.trials.items(), 1):
        if margins:
            values = {question.key: answer.objective(point)} | question.values(point)
            weakest = check_title(min(margins, key=margins.__getitem__))
            rows.append((number, *(f"{each:.5g}" for each in values.values()), f"{least(margins):.3f}", weakest))
    header = ("Trial", *(key.removeprefix("parameters.") for key in question.keys), "Least margin", "In the check")
    refused = f" The other {len(answer.invalid_points)} points gave no valid part." * bool(answer.invalid_points)
    return Table(header, rows, f"Each row is a full run.{refused}")


@canvas.house_style()
def curve_page(case: Case, question: Question, keys: list[str], rows: pd.DataFrame) -> Page:
    rows = readable(rows, keys, "governing")
    found, label = rows[rows["status"] == OK], in_words(question.key)
    tiles = [Tile("Points with an answer", f"{len(found):,}", f"of {len(rows):,}", alarming=found.empty)]
    lead: list[Block] = []
    varied = sorted((Key.of(rows[key]) for key in keys), key=lambda key: (key.numeric, len(key.levels)))
    if len(found):
        ends = " to ".join(dict.fromkeys(shown(end) for end in found[question.key].agg(["min", "max"])))
        tiles.insert(0, Tile(label, ends, remark=f"For a margin of {question.margin:g}. {NO_TYPE_TEST}"))
        answers = rows[question.key].astype(float).to_frame("value")
        values = Quantity(canvas.literal(label, 60), "", answers, missing="no answer in the range")
        if len(varied) == 1:
            figure = sweep_figures.curve_by_kind(varied[0], values, rows["governing"], "Governing check")
        elif len(varied) == 2 and len(varied[0].levels) <= len(canvas.PALETTE):
            figure = sweep_figures.curves(varied[1], varied[0], values)
        else:
            figure = sweep_figures.effects(varied[:9], values)
        sides = " or ".join(sorted(set(found["safe_side"].dropna())))
        caption = f"The value that just passes. It is safe {sides} that." if sides else "The least value that passes."
        lead.append(Chart("design", figure, caption))
    if len(found) < len(rows):
        lacking = f"{len(rows) - len(found):,} of {len(rows):,} points found no answer. The table says why."
        lead.append(Text(lacking, alarming=True))
    rows["note"] = rows["note"].where(rows["status"] == OK, rows["status"])
    headers = {key: in_words(key) for key in (*keys, *question.keys)}
    headers |= {"margin": "Margin", "governing": "Governing check", "note": "Note"}
    points = Table.of(rows[list(headers)].rename(columns=headers), "As in design.csv.")
    title, block = titles(case.name, case.report)
    return Page("design", "Design report", title, tiles, lead, [Section("The points", [points])], title_block=block)
