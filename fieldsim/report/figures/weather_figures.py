"""The figures of a weather log: its time series, its calendar, and the hours at risk against heating."""

from typing import Any

import pandas as pd
from matplotlib import dates
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from fieldsim.report.figures import canvas
from fieldsim.report.figures.canvas import AMBER, BLUE, GREY, INK, RED, SKY
from fieldsim.report.text.weather_summary import EVENT_WORDS
from geometries.arrays import Mask

COLOURS = dict(zip(EVENT_WORDS, (BLUE, AMBER, RED), strict=True))
# A log with more rows than this is averaged by the hour, the day, the week or the month.
MAX_POINTS, PERIODS = 1000, {"1h": "hour", "1D": "day", "7D": "week", "30D": "month"}


def _date_ticks(axis: Axis) -> None:
    axis.set_major_locator(locator := dates.AutoDateLocator(maxticks=13))  # type: ignore[no-untyped-call]
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]


def period_of(table: pd.DataFrame) -> str | None:
    """Return the period over which a log is averaged for drawing, or None if every row can be drawn."""
    span = table["time"].iloc[-1] - table["time"].iloc[0]
    fitting = (each for each in PERIODS if span < MAX_POINTS * pd.Timedelta(each))
    return next(fitting, "30D") if len(table) > MAX_POINTS else None


def time_series(table: pd.DataFrame, restarts: Mask) -> Figure:
    """Return the weather, the state of the surface and the events' probabilities over one time axis."""
    rows = table.set_index("time").select_dtypes("number")
    if period := period_of(table):
        low, mean, high = (rows.resample(period).agg(each) for each in ("min", "mean", "max"))
    else:
        # An empty row before each restart breaks the lines at a gap.
        low = mean = high = rows.reindex(rows.index.union(rows.index[restarts][1:] - pd.Timedelta(seconds=1)))
    figure = canvas.new_figure(5.6, laid_out=False)
    grid = {"left": 0.09, "right": 0.78, "top": 0.985, "bottom": 0.075, "hspace": 0.14}
    temperature, humidity, water, risk = figure.subplots(4, sharex=True, gridspec_kw=grid)
    lines = (
        (temperature, "temperature_c", "air", AMBER),
        (temperature, "surface_temperature_c", "surface", INK),
        (humidity, "relative_humidity_percent", "air", AMBER),
        (humidity, "surface_humidity_percent", "at the surface", INK),
    )
    for axes, column, label, colour in lines:
        if period:
            axes.fill_between(low.index, low[column], high[column], color=colour, alpha=0.4, linewidth=0, label=label)
        else:
            axes.plot(low.index, low[column], color=colour, linewidth=1, label=label)
    water.fill_between(high.index, mean["dew_g_m2"], color=SKY, linewidth=0, label="dew (g/m²)")
    if table["wetness"].any():
        water.plot(high.index, 100 * mean["wetness"], color=INK, linewidth=0.7, label="salt's wetness (%)")
    if table["rain_mm_h"].any():
        rain = mean["rain_mm_h"].where(mean["rain_mm_h"] > 0)
        water.plot(high.index, rain, ".", color=BLUE, markersize=2.5, label="rain (mm/h)")
    for (name, words), width in zip(EVENT_WORDS.items(), (2.0, 0.9, 0.9), strict=True):
        chance = 100 * mean[f"{name}_probability"]
        risk.plot(high.index, chance, color=COLOURS[name], linewidth=width, label=words.lower())
    labels = ("Temperature (°C)", "Humidity (%)", "Water", "Probability (%)")
    for axes, label in zip((temperature, humidity, water, risk), labels, strict=True):
        axes.set_ylabel(label)
        axes.grid()
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    water.set_ylim(0, max(water.get_ylim()[1], 1))
    risk.set(xlim=(low.index[0], low.index[-1]), ylim=(0, max(risk.get_ylim()[1], 5)))
    _date_ticks(risk.xaxis)
    return figure


def calendar(table: pd.DataFrame, event: str) -> Figure:
    """Return a map of the event's probability by day and hour."""
    chance = (100 * table.set_index("time")[f"{event}_probability"]).resample("h").max()
    chance = chance.ffill(limit=max(round(table["hours"].median()) - 1, 1))
    by_hour = chance.groupby([chance.index.hour, chance.index.normalize()]).max().unstack().reindex(range(24))
    figure, axes = canvas.fixed_axes(5.6, 2.0, 0.9, legend_rows=0)
    first, last = dates.date2num(by_hour.columns[[0, -1]])  # type: ignore[no-untyped-call]
    extent = (first, last + 1, 0, 24)
    image = axes.imshow(by_hour, "YlOrRd", aspect="auto", origin="lower", extent=extent, interpolation="nearest")
    image.set_clim(0, max(chance.max(), 5))
    axes.set(ylabel="Hour of the day", yticks=range(0, 25, 6), facecolor=canvas.PALE)
    _date_ticks(axes.xaxis)
    figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.025, 1)), label=f"{EVENT_WORDS[event]} (%)")
    return figure


def heating(totals: pd.DataFrame) -> Figure:
    figure, axes = canvas.fixed_axes(6.2, 2.6, 0.2)
    watts = totals["heating_w"]
    axes.plot(watts, totals["dew_hours"], "v:", color=GREY, linewidth=1.1, label="dew", clip_on=False)
    # Corona is drawn larger, since it often coincides with arc inception.
    for (name, words), marker, size in zip(EVENT_WORDS.items(), canvas.MARKERS, (7.5, 4, 4), strict=False):
        look: dict[str, Any] = {"color": COLOURS[name], "markersize": size, "clip_on": False}
        axes.plot(watts, totals[f"{name}_hours_at_risk"], f"{marker}-", **look, label=words.lower())
    # Linear near zero, since the aim is to have no such hours at all.
    axes.set_yscale("symlog", linthresh=1, linscale=0.6)
    axes.yaxis.set_major_formatter(canvas.plain_number)
    axes.set(xlabel="Heating power (W)", ylabel="Hours", ylim=(0, 2 * max(totals.filter(like="hours").max().max(), 1)))
    axes.grid()
    canvas.legend_below(figure)
    return figure
