"""Names and rows that the console and the reports share."""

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
LEGEND = "MSPE is the epoxy paper's. R is the silicone paper's, in which errors of opposite sign cancel."
_WORDS = {"percent": "%", "kv": "kV", "mb": "MB", "deg": "°", "gs": "GS", "svr": "SVR"} | {
    name: name.upper() for name in ("mape", "rmse", "mspe")
}


def spread_rows(results: Sequence["LearnerResult"]) -> list[tuple[str, str, float, float, float, float]]:
    """Score, learner, mean, standard deviation and the ends of the central 95 %, over a bootstrap's resamples."""
    return [
        (label, each.name, spread.mean, spread.std, spread.low, spread.high)
        for metric, label in METRIC_LABELS.items()
        for each in results
        if (spread := each.spreads.get(metric))
    ]


def heading(name: str) -> str:
    """A study's column or headline figure in words: held_out_mape_percent as "held out MAPE %"."""
    return " ".join(_WORDS.get(word, word) for word in name.split("_"))
