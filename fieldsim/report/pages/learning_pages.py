"""The reports of `train` and `compare`."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from fieldsim.files.paths import distinct_names
from fieldsim.report.figures import canvas, learning_figures, sensitivity_figures
from fieldsim.report.page import Block, Chart, Facts, Page, Section, Table, Text, Tile, shown
from fieldsim.report.text.score_labels import LEGEND, METRIC_LABELS, spread_rows
from fieldsim.training.dataset import Dataset
from fieldsim.training.fitting import Fit, Ranking, TargetResult
from fieldsim.versions import versions
from fieldsim.voltage.calibrated_model import CALIBRATED
from fieldsim.voltage.training_cases import CaseOrigin
from predictor.comparison import LearnerResult
from predictor.methods import GS_SVR
from predictor.metrics import Scores


def _prefixes(targets: Iterable[str]) -> dict[str, str]:
    """Return a prefix for each target's figure names. It is empty if there is only one target."""
    names = list(targets)
    return {name: f"{safe}-" if len(names) > 1 else "" for name, safe in zip(names, distinct_names(names), strict=True)}


def _unit(data: Dataset, target: str) -> str:
    """Return the target's label for axes: the column's name, or the voltage's unit if the rows were simulated."""
    if not CaseOrigin.of(data.context):
        return target
    units = dict.fromkeys("rms" if name == "ac" else "peak" for name in data.inputs["waveform"])
    return f"voltage (kV {' or '.join(units)})"


def _error_tile(label: str, scores: Scores, remark: str) -> Tile:
    if scores["mape_percent"] is None:
        return Tile(label, shown(scores["rmse"], 3), "RMSE", remark)
    return Tile(label, shown(scores["mape_percent"], 3), "% MAPE", remark)


def _lead(result: Fit | Ranking) -> list[Block]:
    data = result.data
    facts = {"Table": f"{data.source}, {len(data.inputs):,} rows", "Validation": result.validation.description}
    routine = [*data.remarks, *result.validation.notes]
    return [Facts(facts), *(Text(note, alarming=note not in routine) for note in result.notes)]


def _sources(data: Dataset) -> Section:
    facts = {"Inputs": ", ".join(data.users_inputs)}
    facts |= {f"Not used: {name}": why for name, why in data.left_out.items()}
    return Section("Training data", [Facts(facts), Facts(versions(), "Versions")])


@canvas.house_style()
def training_page(training: Fit) -> Page:
    tiles, sections = [], []
    for name, prefix in _prefixes(training.targets).items():
        result = training.targets[name]
        tiles += [
            _error_tile("Held-out error", result.held_out.scores, name),
            _error_tile("Baseline", result.baseline.scores, "Always predicting the median"),
            Tile("Inside the 90 % interval", shown(result.held_out.scores["coverage_percent"], 3), "%", "Held out"),
        ]
        sections.append(Section(name, _trained(training, result, prefix, _unit(training.data, name))))
    title = f"{training.model.learner} on {training.data.source}"
    return Page("training", "Training report", title, tiles, _lead(training), [*sections, _sources(training.data)])


def _importance(result: TargetResult, unit: str) -> tuple[Figure, str]:
    if result.shares is not None:
        return sensitivity_figures.shares(result.shares)
    ranked = result.held_out.together[: sensitivity_figures.MOST_RANKED]
    names, rises = [" + ".join(each.inputs) for each in ranked], [(each.rise, each.low, each.high) for each in ranked]
    return (
        sensitivity_figures.ranking(names, {"shuffled": rises}, f"Rise in held-out RMSE, {canvas.literal(unit, 34)}"),
        "How much the held-out error grows when an input is shuffled. Inputs that move together are shuffled as one. "
        "The error bars come from a bootstrap over the rows.",
    )


def _trained(training: Fit, result: TargetResult, prefix: str, unit: str) -> list[Block]:
    held, learner = result.held_out, training.model.learner
    interval = None if held.low is None or held.high is None else (held.low, held.high)
    scores = [(label, held.scores[metric], result.baseline.scores[metric]) for metric, label in METRIC_LABELS.items()]
    blocks: list[Block] = [
        Chart(
            f"{prefix}predictions",
            learning_figures.parity(held.measured, held.predicted, interval, unit),
            "Each row as predicted by a model that never saw it. Bars are 90 % intervals.",
        ),
        Table(["Held-out score", learner, "Median alone"], scores, LEGEND),
        Chart(f"{prefix}importance", *_importance(result, unit)),
    ]
    if (search := result.search) and len(search.tried) > 1:
        searched = "ln(measured / physics)" if learner == CALIBRATED else unit
        if learner == GS_SVR and (held.measured > 0).all():
            searched = f"ln({unit})"
        figure = learning_figures.search_surface(search.surface(), {"chosen": search.best}, searched, search.tried)
        caption = "The cross-validated error in the grid search on all rows. Grey marks fits that do not converge."
        blocks.append(Chart(f"{prefix}c-gamma", figure, caption))
    return blocks


@canvas.house_style()
def comparison_page(comparison: Ranking) -> Page:
    tiles, sections, data = [], [], comparison.data
    for name, prefix in _prefixes(comparison.targets).items():
        results = comparison.targets[name]
        tiles += [
            Tile("Lowest held-out RMSE", results[0].name, remark=name),
            _error_tile("Error of the best", results[0].scores, f"RMSE {shown(results[0].scores['rmse'], 3)}"),
            _error_tile("Second best", results[1].scores, results[1].name) if results[1:] else Tile("Second best", "–"),
        ]
        sections.append(Section(name, _compared(results, prefix, _unit(data, name))))
    title = f"Learners on {data.source}"
    return Page("comparison", "Comparison report", title, tiles, _lead(comparison), [*sections, _sources(data)])


def _compared(results: list[LearnerResult], prefix: str, unit: str) -> list[Block]:
    labels = {"rmse": f"RMSE, {unit}", "mape_percent": "MAPE (%)"}
    labels = {metric: label for metric, label in labels.items() if results[0].scores[metric] is not None}
    rows = [(each.name, *(each.scores[metric] for metric in METRIC_LABELS), each.held_out.seconds) for each in results]
    predictions = {each.name: (each.held_out.measured, each.held_out.predicted) for each in results}
    blocks: list[Block] = [
        Chart(
            f"{prefix}learners",
            learning_figures.side_by_side(results, labels),
            "Held-out errors on the same splits. Whiskers span the central 95 % of the single splits' scores.",
        ),
        Table(["Learner", *METRIC_LABELS.values(), "Seconds"], rows, LEGEND),
        Chart(f"{prefix}predictions", learning_figures.parities(predictions, unit), "Every held-out prediction."),
    ]
    if results[0].resampled:
        for metric, label in labels.items():
            name = metric.removesuffix("_percent")
            caption = f"The out-of-bag {name.upper()} of each resample. Each panel has its own scale."
            figure = learning_figures.histograms(results, metric, label)
            blocks.append(Chart(f"{prefix}bootstrap-{name}", figure, caption))
        header = ["Score", "Learner", "Mean", "Standard deviation", "95 % from", "to"]
        blocks.append(Table(header, spread_rows(results)))
    return blocks
