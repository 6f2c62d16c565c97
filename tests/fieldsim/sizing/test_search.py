import math
import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldsim.sizing.search import EdgeSearch, SearchRange, least


def search(margins, limits, target):
    trials = {}
    value, beyond = EdgeSearch(lambda x: trials.setdefault(x, margins(x)), limits, target).edge()
    return SimpleNamespace(value=value, beyond=beyond, trials=trials)


@given(st.floats(25, 950), st.floats(0.2, 2), st.sampled_from([1, -1]), st.integers(0, 99))
def test_a_noisy_power_law_is_found_from_either_side(root, power, sign, seed):
    def margins(x):
        noise = 1 + 0.004 * power * random.Random(f"{seed} {x}").uniform(-1, 1)
        return {"a": noise * (x / root) ** (sign * power), "b": 1.5}

    found = search(margins, SearchRange(20, 1000), 1)
    assert found.value == pytest.approx(root, rel=0.025) and len(found.trials) <= 10
    assert least(margins(found.value)) >= 1 > least(margins(found.value * (1 - 0.07 * sign)))


@given(st.integers(1, 40))
def test_a_whole_number_is_exact(first):
    found = search(lambda n: {"a": (n + 3.5) / (first + 3)}, SearchRange(0, 40, whole=True), 1)
    assert (found.value, found.beyond) == (first, first - 1) and type(found.value) is int


@given(st.floats(-9, 19))
def test_a_step_is_found_on_a_range_about_zero(edge):
    found = search(lambda x: {"a": 5 if x >= edge else 0.2}, SearchRange(-10, 20), 1)
    assert edge <= found.value <= edge + 0.31 and len(found.trials) <= 16


def test_a_narrow_window_between_two_checks_is_found():
    found = search(lambda x: {"rising": x / 300, "falling": 320 / x}, SearchRange(10, 2000), 1)
    assert 300 <= found.value <= 306


def test_a_window_of_one_check_is_found():
    found = search(lambda x: {"a": 1.05 * math.exp(-(((x - 62) / 25) ** 2))}, SearchRange(0, 100), 1)
    assert found.value == pytest.approx(62 - 25 * math.sqrt(math.log(1.05)), abs=1)


def test_an_island_below_a_failing_stretch_is_not_the_answer():
    found = search(lambda x: {"a": 2 if 120 < x < 130 else x / 180}, SearchRange(100, 200), 1)
    assert 125 in found.trials and 180 <= found.value <= 181


def test_values_that_give_no_part_bound_the_answer():
    found = search(lambda x: {"a": x} if x >= 33 else {}, SearchRange(10, 100), 1)
    assert 33 <= found.value < 33.7 and not found.trials[found.beyond]


def test_all_or_nothing_passes():
    assert search(lambda x: {"a": 100 / x}, SearchRange(1, 10), 1).value == 10
    nothing = search(lambda x: {"a": x / 100}, SearchRange(1, 10), 1)
    assert (nothing.value, nothing.beyond) == (10, None) and least(nothing.trials[10]) < 1
