"""The labels and tables of model scores, which the terminal and the reports share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from predictor.comparison import LearnerResult

METRIC_LABELS = {
    "rmse": "RMSE",
    "nrmse": "NRMSE",
    "mape_percent": "MAPE %",
    "mspe_epoxy_paper": "MSPE",
    "r_silicone_paper": "R",
    "r2": "R2",
}
LEGEND = "MSPE is defined as in the epoxy paper, and R as in the silicone paper. In R, opposite errors cancel."
_WORDS = {"percent": "%", "kv": "kV", "mb": "MB", "deg": "°", "gs": "GS", "svr": "SVR"}
_WORDS |= {"mape": "MAPE", "rmse": "RMSE", "mspe": "MSPE"}


def spread_rows(results: Sequence["LearnerResult"]) -> list[tuple[str, str, float, float, float, float]]:
    """Return rows of score, learner, mean, standard deviation and central 95 % range over the bootstrap resamples."""
    return [
        (label, each.name, spread.mean, spread.std, spread.low, spread.high)
        for metric, label in METRIC_LABELS.items()
        for each in results
        if (spread := each.spreads.get(metric))
    ]


def heading(name: str) -> str:
    """Return a study's column name in words, such as "held out MAPE %" for held_out_mape_percent."""
    return " ".join(_WORDS.get(word, word) for word in name.split("_"))
