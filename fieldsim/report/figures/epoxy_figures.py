"""The figures of the epoxy paper, drawn from the tables of its study."""

import pandas as pd
from matplotlib.figure import Figure

from fieldsim.report.figures import canvas, learning_figures, sensitivity_figures
from fieldsim.report.text.key_labels import in_words
from fieldsim.report.text.scale import PER_KV


def profiles(rows: pd.DataFrame) -> Figure:
    figure, axes = canvas.new_axes(3.8)
    for (esdd, line), colour, style in zip(rows.groupby("esdd_mg_cm2"), canvas.PALETTE, canvas.DASHES, strict=False):
        axes.plot(line["distance_mm"], line["field_kv_cm"], style, color=colour, label=f"{esdd:g}")
    axes.set(xlabel="Along the path, from the live electrode (mm)", ylabel=PER_KV.field_label, ylim=(0, None))
    axes.grid()
    canvas.legend_below(figure, 4, in_words("pollution.esdd_mg_cm2"))
    return figure


def error_surface(rows: pd.DataFrame) -> Figure:
    surface = rows.pivot(index="log2_gamma", columns="log2_c", values="inner_rmse_kv")
    return learning_figures.search_surface(surface, rows.attrs["marks"], "kV")


def on_splits(rows: pd.DataFrame) -> Figure:
    """Return a panel for each split, with a bar for each measurement and a marker for each model's prediction."""
    models = list(rows.drop(columns=["split", "sample", "measured_kv"]))
    top = 1.08 * rows[["measured_kv", *models]].max(axis=None)
    figure, each = canvas.panels(rows["split"].nunique(), 2, 2.3)
    for axes, (number, split) in zip(each, rows.groupby("split"), strict=True):
        places = pd.Series(range(len(split)))
        axes.bar(places, split["measured_kv"], 0.7, color="#cfd6dd", label="measured")
        for at, (model, colour, marker) in enumerate(zip(models, canvas.PALETTE, canvas.MARKERS, strict=False)):
            shifted = places + 0.15 * (at - (len(models) - 1) / 2)
            axes.plot(shifted, split[model], marker, color=colour, ms=5, label=model)
        axes.set_xticks(places, split["sample"].astype(str))
        axes.set(title=f"Split {number}", xlabel="Test sample", ylim=(0, top))
        axes.grid(axis="y")
    figure.supylabel("Arc inception voltage (kV rms)", size="medium")
    canvas.legend_below(figure, 5)
    return figure


def importance(rows: pd.DataFrame) -> Figure:
    """Return a ranking of features. The columns of `rows` are the name, the value and the two ends of its interval."""
    label = "Share of the rise in held-out RMSE (%)" if "share_percent" in rows else "Rise in held-out RMSE (kV)"
    return sensitivity_figures.ranking(rows.iloc[:, 0].tolist(), {"shuffled": rows.iloc[:, 1:]}, label)
