"""How far one test tells about another."""

import math

import numpy as np
import pytest

from fieldsim.voltage.quantities import columns_of, rows_of
from fieldsim.voltage.shipped import shipped_model
from fieldsim.voltage.uncertainty import of_cases


def test_two_unmeasured_cases_share_their_error_as_gaussians_of_the_two_lengths_do():
    """A factor of e^1.6 in the permittivity is 4 units: four local lengths, and one length of the trend.

    With a correlation ρ and 5 % of noise, measuring one case removes (1 + ρ²) / 1.05 of their two equal variances.
    """
    model = shipped_model("default")
    twice = rows_of(columns_of(model.columns), np.array([0, 0]))
    unlike_the_rows = {"shape": np.array(["insulator"] * 2), "permittivity": 100 * np.exp([0, 1.6])}
    correlation = (math.exp(-8) + math.exp(-0.5)) / 2
    gains = of_cases(model, {**twice, **unlike_the_rows}).gains()
    assert gains == pytest.approx([(1 + correlation**2) / 1.05 / 2] * 2, rel=2e-3)
