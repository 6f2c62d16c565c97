"""Avalanches, streamers and sparks in air. Voltages are peak values in kV, lengths in mm, and `density` is δ."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.air import number_density
from fieldsim.physics.constants import VACUUM_PERMITTIVITY, Values

# ∫(α − η) ds at inception, ln 10⁴. Assumed; with other coefficients it would be another number.
STREAMER_CONSTANT = 9.2
PASCHEN_MINIMUM = 0.327
# Ionisation outweighs attachment above this field, in kV/mm at δ = 1. It follows from `morrow_lowke`.
CRITICAL_FIELD = 2.68
# An avalanche survives this much [mm] of weaker field, as where its line bends onto a solid. Assumed.
COASTING_LENGTH = 0.05
# A field line shorter than this, in bar·mm, follows Paschen's curve.
SHORT_LINE = 1.0
# Townsend's α = A p exp(−B p / E) at δ = 1, per mm and in kV/mm. γ is fitted to Paschen's curve below 0.1 bar·mm.
TOWNSEND_A, TOWNSEND_B, SECONDARY_EMISSION = 1140.0, 27.73, 0.004
# Stability fields [kV/mm] of positive streamers under AC and under lightning impulse, and of negative ones (assumed).
STABILITY_FIELD, LIGHTNING_FIELD, NEGATIVE_FIELD = 0.5, 0.53, 1.2
# The extra voltage at a streamer's head, and the length over which it builds up. Read off the AIEE needle table.
HEAD_VOLTAGE, HEAD_LENGTH = 24.0, 34.0
# Under AC, a point facing a plane needs these shares of that field and voltage. Fitted to IEC 60071-2's design curve.
PLANE_FIELD_SHARE, PLANE_HEAD_SHARE = 0.9, 0.5
# Under switching impulse, the gap factor between two like ends, against 1 from a point to a plane. Assumed.
LIKE_ENDS_GAP_FACTOR = 1.3
# Under lightning impulse, this share of the gap factor's excess over 1 applies from 1 m up (IEC 60071-2). That it fades
# to zero at 0.3 m is assumed.
LIGHTNING_GAP_SHARE, LIGHTNING_GAP_LENGTHS = 0.26, (300.0, 1000.0)
# Inception rises by this share per g/m³ of humidity, as in sphere gaps. Each waveform has its own slope for crossing.
INCEPTION_HUMIDITY_SLOPE = 0.0035
# Toepler's constants, in his units of cm, F, kV and µs. Recalled, and so assumed.
GLIDE_ONSET, GLIDE_POWER, GLIDE_REACH = 1.36e-4, 0.44, 39e15
# From the first frequency [Hz] to the second, breakdown falls by this share. Assumed, after Peek's tests at 40 kHz.
HIGH_FREQUENCIES, HIGH_FREQUENCY_FALL = (1e3, 4e4), 0.15
# Corona stabilisation is expected to fade between these frequencies [Hz], and between these δ. Both are assumed.
STABILISED_FREQUENCIES, STABILISED_DENSITIES = (1e4, 1e6), (1.3, 20.0)


def morrow_lowke(field: Values, density: Values) -> NDArray[np.float64]:
    """Return the effective ionisation α − η [1/mm] in a field [kV/mm], after Morrow and Lowke (1997)."""
    n = number_density(density)
    x = np.maximum(field * 1e4 / n, 1e-17)
    high = x > 1.5e-15
    alpha = np.where(high, 2e-16, 6.619e-17) * np.exp(np.where(high, -7.248e-15, -5.593e-15) / x)
    eta = np.where(x > 1.05e-15, 8.889e-5 * x + 2.567e-19, np.maximum(6.089e-4 * x - 2.893e-19, 0))
    return np.asarray((alpha - eta) * n / 10)


def avalanche_size(fields: NDArray[np.float64], steps: NDArray[np.float64], density: float) -> NDArray[np.float64]:
    """Return ∫(α − η) ds over the ionising stretch that adjoins the start of each line.

    The lines are given as [step, line], in kV/mm and mm. The integral is the same for both polarities.
    """
    adjoining = np.cumsum(steps * (fields < CRITICAL_FIELD * density), axis=0) <= COASTING_LENGTH
    return np.asarray(np.cumsum(morrow_lowke(fields, density) * steps * adjoining, axis=0).max(axis=0))


@cache
def _uniform_inceptions() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return rising logarithms of gap lengths at δ = 1, and the field in which each meets the streamer criterion."""
    fields = CRITICAL_FIELD + np.geomspace(20, 1e-3, 400)
    return np.log(STREAMER_CONSTANT / morrow_lowke(fields, 1.0)), fields


def uniform_inception(length: Values, density: Values) -> Values:
    """Return the voltage at which a uniform gap meets the streamer criterion.

    No field needs more voltage over the same length. Below 0.04 bar·mm no avalanche grows that far, and the value
    of that length stands in.
    """
    log_lengths, fields = _uniform_inceptions()
    reduced = np.maximum(density * length, np.exp(log_lengths[0]))
    return np.asarray(reduced * np.interp(np.log(reduced), log_lengths, fields))


def townsend_breakdown(length: Values, density: Values) -> Values:
    """Return a uniform gap's breakdown voltage by Paschen's law, where avalanches feed each other through the cathode.

    It is infinite from 1 bar·mm, where a streamer has long come first. A gap below the curve's minimum breaks
    down along a longer path.
    """
    needed = np.log1p(1 / SECONDARY_EMISSION)
    reduced = np.maximum(density * length, np.e * needed / TOWNSEND_A)
    return np.where(reduced < SHORT_LINE, TOWNSEND_B * reduced / np.log(TOWNSEND_A * reduced / needed), np.inf)


def bruce_breakdown(length: Values, density: Values) -> Values:
    """Return a uniform gap's breakdown voltage by Bruce's formula. No gap of the same length holds more."""
    reduced = density * length / 10
    return 24.22 * reduced + 6.08 * np.sqrt(reduced)


def _head_voltage(length: Values) -> Values:
    return HEAD_VOLTAGE * np.tanh(length / HEAD_LENGTH)


def _gap_factor(asymmetry: Values) -> Values:
    return LIKE_ENDS_GAP_FACTOR + asymmetry * (1 - LIKE_ENDS_GAP_FACTOR)


def ac_crossing(length: Values, density: Values, asymmetry: Values = 0.0) -> Values:
    """Return the AC voltage that carries a streamer, once started, across a gap at standard humidity.

    `asymmetry` is 0 between two like ends, and 1 from a point to a plane. In gaps of metres a leader needs less,
    by the rod–plane curve of IEC 60071-2.
    """
    field_share, head_share = (1 - (1 - share) * asymmetry for share in (PLANE_FIELD_SHARE, PLANE_HEAD_SHARE))
    streamers = field_share * STABILITY_FIELD * length + head_share * _head_voltage(length)
    leader = 750 * np.sqrt(2) * np.log1p(0.55 * np.power(np.maximum(length / 1000, 1.0), 1.2))
    return np.asarray(density * np.minimum(streamers, leader * field_share / PLANE_FIELD_SHARE))


def lightning_crossing(length: Values, density: Values, positive_share: Values, asymmetry: Values = 1.0) -> Values:
    """Return the voltage that carries a streamer across a gap under lightning impulse, with IEC 60071-2's 530 kV/m.

    Positive streamers cross `positive_share` of the length, and negative ones the rest. Over long gaps those need
    950 kV times the 0.8th power of the length in m (recalled, and so assumed).
    """
    gain = LIGHTNING_GAP_SHARE * (_gap_factor(asymmetry) - 1) * np.interp(length, LIGHTNING_GAP_LENGTHS, (0, 1))
    positive = (1 + gain) * LIGHTNING_FIELD * length + _head_voltage(length)
    negative = np.minimum(NEGATIVE_FIELD * length + _head_voltage(length), 950 * np.power(length / 1000, 0.8))
    return np.asarray(density * (negative + positive_share * (positive - negative)))


def switching_crossing(length: Values, density: Values, positive_share: Values, asymmetry: Values) -> Values:
    """Return the crossing voltage under switching impulse, where a leader has time to grow. It is at most lightning's.

    From a positive rod to a plane it is IEC 60071-2's 1080 kV · ln(1 + 0.46 d), with d in m, and from a negative
    one 1180 kV · d^0.45 (recalled, and so assumed). That the head voltage joins in below 1 m is assumed.
    """
    leader = _gap_factor(asymmetry) * 1080 * np.log1p(0.46e-3 * length) + _head_voltage(length) * np.exp(-length / 500)
    positive = np.minimum(leader, lightning_crossing(length, 1.0, 1.0, asymmetry))
    negative = np.minimum(1180 * np.power(length / 1000, 0.45), lightning_crossing(length, 1.0, 0.0))
    return np.asarray(density * (negative + positive_share * (positive - negative)))


def toepler_gliding(length: Values, air_thickness: Values, rise: Values, density: Values) -> Values:
    """Return the voltage that makes a spark glide that far over a solid with the other conductor behind it (Toepler).

    The surface has the capacitance per area of an air gap of `air_thickness`. `rise` is the voltage's steepest rise
    over its peak, in 1/µs. That the result goes as the root of δ is assumed.
    """
    capacitance = 1e-2 * VACUUM_PERMITTIVITY / (air_thickness / 10)
    onset = np.sqrt(2) * GLIDE_ONSET / np.power(capacitance, GLIDE_POWER)
    reaching = np.power(length / 10 / (GLIDE_REACH * capacitance**2 * np.power(rise, 0.25)), 1 / 5.25)
    return np.asarray(np.sqrt(density) * np.maximum(onset, reaching))


def log_ramp(value: Values, ends: tuple[float, float]) -> Values:
    """Return 0 up to the first end and 1 from the second. In between it is linear in the value's logarithm."""
    return np.asarray(np.interp(np.log(value), np.log(ends), (0, 1)))


def without_stabilisation(crossing: Values, inception: Values, loss: Values) -> Values:
    """Return the factor on a crossing voltage when the share `loss` of corona stabilisation is lost.

    Corona normally shields a sharp electrode, so that a gap holds far more than its inception voltage. At a high
    frequency or pressure the first streamer can become a spark at once. The geometric blend is assumed.
    """
    return np.asarray(np.power(inception / np.maximum(crossing, inception), loss))


def frequency_factor(frequency: Values) -> Values:
    """Return the factor on the breakdown voltage at a frequency [Hz]. Ions trapped in the gap lower it."""
    return 1 - HIGH_FREQUENCY_FALL * log_ramp(frequency, HIGH_FREQUENCIES)
