"""The five properties of any discharge model, on a few random shapes. `benchmarks.properties` tries hundreds."""

import numpy as np
import pytest

from benchmarks import properties
from benchmarks.shapes import FAMILIES


@pytest.mark.parametrize(("seed", "family"), list(enumerate(FAMILIES)))
def test_far_parts_small_changes_gaps_and_sheets_do_no_more_than_they_may(seed, family):
    for name, violation in properties.trials(family, np.random.default_rng([1000, seed])):
        assert violation.share <= properties.LIMITS[name], (name, violation.where)


@pytest.mark.parametrize("solid", [False, True], ids=["section", "solids"])
def test_a_built_in_post_and_its_drawing_give_one_answer(solid):
    violation = properties.one_answer(np.random.default_rng([1000, solid]), solid)
    assert violation.share <= properties.LIMITS["one answer"], violation.where
