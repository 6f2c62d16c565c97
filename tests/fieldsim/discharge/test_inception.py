import numpy as np
import pytest

from fieldsim.discharge.inception import Tracer
from fieldsim.physics import streamer

COARSE = {"mesh.accuracy": "coarse"}


def first_streamer(tracer, solved):
    return tracer.inceptions(solved.field, solved.discharges.inceptions.screening).first_streamer()


def test_kept_lines_give_what_new_ones_would(simulate):
    fields = [simulate(COARSE | {"pollution.conductance_s": s}, "needle-plate") for s in np.geomspace(1e-13, 2e-12, 10)]
    tracer = Tracer()
    kept, new = np.transpose([[first_streamer(each, s).kv_peak for each in (tracer, Tracer())] for s in fields])
    assert kept == pytest.approx(new, rel=2e-3) and 2 < np.count_nonzero(kept != new) < 10


def test_kept_lines_do_not_hide_a_site_that_takes_over(simulate):
    """Under a thin film the streamer moves from the needle's tip to its cone, from where no line was traced."""
    fields = [simulate({"pollution.conductance_s": s}, "needle-plate") for s in np.geomspace(3e-12, 1e-11, 16)]
    tracer, new = Tracer(), [first_streamer(Tracer(), s) for s in fields]
    assert new[0].line_mm[0, 0] - new[-1].line_mm[0, 0] > 0.5
    kept = [first_streamer(tracer, s).kv_peak for s in fields]
    assert kept == pytest.approx([each.kv_peak for each in new], rel=2e-3)


@pytest.mark.parametrize("case", ["standard", "needle-plate", "rod-plate", "cubicle-post", "sphere-gap"])
def test_the_screening_finds_the_lowest_inception_of_all_sites(simulate, case):
    solved = simulate(COARSE, case)
    found = solved.discharges.clean_inceptions
    every = Tracer().inceptions(found.lines.field, found.screening, np.arange(len(found.streamer_kv)))
    assert found.streamer_kv.min() == pytest.approx(every.streamer_kv.min(), rel=0.01)


def test_each_site_has_its_own_onset(simulate):
    solved = simulate(COARSE, "needle-plate")
    sites = solved.corona_sites
    assert set(sites) == {"live", "droplet", "ground", "solid"} and sites["droplet"] > 2 * sites["live"]
    assert sites["live"] == pytest.approx(solved.criteria.streamer_inception_kv_peak, rel=0.01)


def test_a_plane_does_not_start_with_the_rod_opposite(simulate):
    """It starts once its own field is critical, and that field is below the gap's mean."""
    solved = simulate({"slab.material": "none", "electrodes.live.shape": "rod", "electrodes.gap_mm": 50})
    on_the_plane = solved.profile.magnitude_kv_cm[-1] / 10
    assert (
        solved.corona_sites["ground"] > 0.95 * streamer.CRITICAL_FIELD / on_the_plane > 8 * solved.corona_sites["live"]
    )


def test_only_the_stretch_at_the_site_counts():
    steps, strong, weak = np.full((20, 1), 0.1), np.full((10, 1), 6.0), np.full((10, 1), 1.0)
    own, beyond = (streamer.avalanche_size(np.vstack(each), steps, 1.0)[0] for each in ((strong, weak), (weak, strong)))
    assert own == pytest.approx(streamer.morrow_lowke(6.0, 1.0)) and beyond < 0.01
