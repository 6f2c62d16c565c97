"""One prediction beside the range that some evidence gives it."""

from typing import NamedTuple

MEASURED, DESIGN, RATING, RECALLED = "measured", "design value", "rating", "recalled"


class Comparison(NamedTuple):
    check: str
    evidence: str
    found: float
    low: float
    high: float
    independent: bool = True
    """False where a constant was fitted to, read off or chosen on the same evidence."""
