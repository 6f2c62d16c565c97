"""The epoxy paper's 21 features of the field along a path. The field is taken as linear between its samples."""

import numpy as np

from geometries.arrays import Floats, Mask, runs

FIELD, SQUARE, LENGTH, VOLTAGE = "kV/cm", "kV²/cm²", "cm", "kV"
FEATURES = {
    "Emax": (FIELD, "highest field"),
    "Emin": (FIELD, "lowest field"),
    "Eave": (FIELD, "mean field"),
    "Evar": (SQUARE, "variance"),
    "Estd": (FIELD, "standard deviation"),
    "Ed": ("", "distortion, Emax / Eave − 1"),
    "R": (FIELD, "range, Emax − Emin"),
    "Cr": ("", "R / Eave"),
    "Cv": ("", "Estd / Eave"),
    "Eha": ("", "non-uniformity f, Emax / Eave"),
    "Ela": ("", "Emin / Eave"),
    "Ss": ("kV²/cm", "integral of E²"),
    "Ssa": (SQUARE, "mean of E²"),
    "Sh": (VOLTAGE, "integral of E from the live end to the minimum"),
    "Sl": (VOLTAGE, "integral of E from the minimum to the ground end"),
    "S75": (VOLTAGE, "integral of E above 75 % of Emax"),
    "S90": (VOLTAGE, "integral of E above 90 % of Emax"),
    "L75": (LENGTH, "length above 75 % of Emax"),
    "L90": (LENGTH, "length above 90 % of Emax"),
    "Lh": (LENGTH, "distance from the live end to the minimum"),
    "Lf": (LENGTH, "width of the highest peak at half its height"),
}

# Minima within this share of Eave of the lowest are tied.
MINIMUM_TIE = 0.004
# A peak counts in full from the second share of Emax up, and not at all below the first.
PEAK_TIE = (0.96, 0.99)


def features(distance: Floats, field: Floats) -> dict[str, float]:
    """Return the features of |E| [kV/cm] at distances [cm] that rise from 0. A jump has a sample on each side."""
    length, high, low = distance[-1], field.max(), field.min()
    total = np.trapezoid(field, distance)
    mean = total / length
    variance = _square_integral(distance, field - mean) / length
    square = _square_integral(distance, field)
    valley = _minimum_position(distance, field, MINIMUM_TIE * mean)
    before = distance < valley
    at_valley = np.interp(valley, distance, field)
    to_valley = np.trapezoid(np.append(field[before], at_valley), np.append(distance[before], valley))
    (l75, s75), (l90, s90) = (_above(distance, field, share * high) for share in (0.75, 0.9))
    values = {
        "Emax": high,
        "Emin": low,
        "Eave": mean,
        "Evar": variance,
        "Estd": np.sqrt(variance),
        "Ed": high / mean - 1,
        "R": high - low,
        "Cr": (high - low) / mean,
        "Cv": np.sqrt(variance) / mean,
        "Eha": high / mean,
        "Ela": low / mean,
        "Ss": square,
        "Ssa": square / length,
        "Sh": to_valley,
        "Sl": total - to_valley,
        "S75": s75,
        "S90": s90,
        "L75": l75,
        "L90": l90,
        "Lh": valley,
        "Lf": _peak_width(distance, field),
    }
    return {name: float(value) for name, value in values.items()}


def _square_integral(distance: Floats, values: Floats) -> float:
    a, b = values[:-1], values[1:]
    return float(np.diff(distance) @ (a * a + a * b + b * b) / 3)


def _lengths_above(distance: Floats, field: Floats, level: float) -> Floats:
    """Return the length of each step between samples that lies above the level."""
    low, high = np.minimum(field[:-1], field[1:]), np.maximum(field[:-1], field[1:])
    crosses = (low < level) & (level < high)
    share = np.divide(high - level, high - low, out=(low >= level).astype(float), where=crosses)
    return np.asarray(share * np.diff(distance))


def _above(distance: Floats, field: Floats, level: float) -> tuple[float, float]:
    """Return the length of the profile above a level, and the field's integral there."""
    lengths, clipped = _lengths_above(distance, field, level), np.maximum(field, level)
    return float(lengths.sum()), float(lengths @ (clipped[:-1] + clipped[1:]) / 2)


def _stretches(inside: Mask) -> list[slice]:
    """Return each run of samples that are inside, with the sample before and after it."""
    return [slice(max(start - 1, 0), stop + 1) for start, stop in runs(inside)]


def _minimum_position(distance: Floats, field: Floats, tie: float) -> float:
    """Return the centre of the first valley that is tied for lowest, or the path's end if the minimum lies there.

    A valley's floor is flat inside a droplet and nearly so elsewhere, so its lowest sample is noise.
    """
    tied, brim = field.min() + tie, field.min() + 2 * tie
    valley = next(s for s in _stretches(field < brim) if field[s].min() <= tied)
    x, floor = distance[valley], field[valley]
    if (floor[0] <= tied) != (floor[-1] <= tied) and max(floor[0], floor[-1]) >= brim:
        return float(x[0] if floor[0] <= tied else x[-1])
    # Take the centroid of the area between the floor and the brim, from the part of each step below the brim.
    depth, lengths = np.maximum(brim - floor, 0), _lengths_above(x, -floor, -brim)
    starts, a, b = np.where(depth[:-1] > 0, x[:-1], x[1:] - lengths), depth[:-1], depth[1:]
    areas = lengths * (a + b) / 2
    return float((areas @ starts + lengths**2 @ (a + 2 * b) / 6) / areas.sum())


def _peak_width(distance: Floats, field: Floats) -> float:
    """Return the highest peak's width at half height. Tied peaks give a weighted mean, so that it cannot jump."""
    half = field.max() / 2
    peaks = _stretches(field > half)
    widths = [_lengths_above(distance[peak], field[peak], half).sum() for peak in peaks]
    weights = np.interp([field[peak].max() / field.max() for peak in peaks], PEAK_TIE, (0, 1))
    return float(np.average(widths, weights=weights))
