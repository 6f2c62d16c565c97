"""The time steps of a weather log: the usual step, gaps, and the interpolation of missing values."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fieldsim.climatology.reading.roles import role_text
from geometries.arrays import Floats, Mask

HOUR = 3600
DAY = 24 * HOUR
# A hole up to this long [s] is bridged. A longer one is a gap, after which the log starts anew.
_SHORT = 3 * HOUR
# A step counts as a hole if it is more than this many times the usual one.
HOLE_FACTOR = 1.5
_GAPS_NAMED = 5
_NEIGHBOURS = 9

Seconds = NDArray[np.int64]
"""Times in seconds from the start of 1970."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def time_text(seconds: int) -> str:
    return f"{pd.Timestamp(seconds, unit='s'):%Y-%m-%d %H:%M}"


def rows_text(marked: pd.Series) -> str:
    """Return how many rows are marked and when the first one is, from a mask that is indexed by time [s]."""
    return f"{counted(marked.sum(), 'row')}, first at {time_text(marked.idxmax())}"


def usual_step(times: Seconds) -> int:
    """Return the median step [s] between different times, or 0 if there is none."""
    steps = np.abs(np.diff(times))
    return int(np.quantile(steps[steps > 0], 0.5, method="lower")) if steps.any() else 0


def durations(times: Seconds, notes: list[str]) -> tuple[Floats, Mask]:
    """Return the hours that each row stands for, and whether the row is the first one or follows a gap."""
    usual, steps = usual_step(times), np.diff(times)
    # A logger can change its step, so a step is also usual if most of its neighbours are as long.
    nearby = pd.Series(steps).rolling(_NEIGHBOURS, center=True).median().bfill().ffill().fillna(0).to_numpy()
    unusual = steps > HOLE_FACTOR * np.maximum(usual, nearby)
    gaps, holes = unusual & (steps > _SHORT), unusual & (steps <= _SHORT)
    if gaps.any():
        longest = sorted(np.argsort(-steps, kind="stable")[: min(_GAPS_NAMED, gaps.sum())])
        spans = ", ".join(f"from {time_text(times[at] + usual)} to {time_text(times[at + 1])}" for at in longest)
        which = "The longest are" if gaps.sum() > _GAPS_NAMED else "Readings are missing"
        notes.append(f"The log has {_extent(steps[gaps] - usual, 'gap')}, which is not counted. {which} {spans}.")
    if holes.any():
        notes.append(
            f"The log has {_extent(steps[holes] - usual, 'short hole')}, first after "
            f"{time_text(times[holes.argmax()])}. The row before a hole was taken to last until the next row."
        )
    if usual > _SHORT:
        notes.append(f"The rows are {usual / HOUR:.4g} h apart, which is too long to follow dew as it forms and dries.")
    return np.append(np.where(gaps, usual, steps), usual) / HOUR, np.insert(gaps, 0, True)


def _extent(missing: Seconds, noun: str) -> str:
    return f"{counted(len(missing), noun)} with {round(missing.sum() / HOUR, 2):,.10g} h missing"


def time_between_known(known: pd.Series) -> pd.Series:
    """Return for each time [s] the distance between the known rows on either side, or NaN if one side has none."""
    times = known.index.to_series().where(known)
    return times.bfill() - times.ffill()


def interpolated(values: pd.Series, notes: list[str]) -> pd.Series:
    """Return a role's values, indexed by time [s], with stretches of up to three missing hours interpolated."""
    short = values.isna() & (time_between_known(values.notna()) <= _SHORT + usual_step(values.index.to_numpy()))
    if not short.any():
        return values
    notes.append(f"The {role_text(str(values.name))} is missing in {rows_text(short)}, and was interpolated.")
    return values.mask(short, values.interpolate(method="index"))
