import numpy as np
import pytest
from fieldsim.analysis.inception import Tracer, streamer_inception

COARSE = {"mesh.accuracy": "coarse"}


def test_kept_lines_give_what_new_ones_would(simulate):
    fields = [simulate(COARSE | {"pollution.conductance_s": s}, "needle-plate") for s in np.geomspace(1e-13, 2e-12, 10)]
    air, length = fields[0].geometry.airspace, fields[0].distances.arcing_mm
    tracer = Tracer(air, length)
    kept, new = np.transpose(
        [(tracer.inception(s.field, 1).kv_peak, streamer_inception(s.field, air, length, 1).kv_peak) for s in fields]
    )
    assert kept == pytest.approx(new, rel=2e-3) and 2 < np.count_nonzero(kept != new) < 9


def test_kept_lines_do_not_hide_a_site_that_takes_over(simulate):
    """Under a thin film the streamer moves from the needle's tip to its cone, from where no line was traced."""
    fields = [simulate({"pollution.conductance_s": s}, "needle-plate") for s in np.geomspace(3e-12, 1e-11, 16)]
    air, length = fields[0].geometry.airspace, fields[0].distances.arcing_mm
    tracer, new = Tracer(air, length), [streamer_inception(s.field, air, length, 1) for s in fields]
    assert new[0].line_mm[0, 0] - new[-1].line_mm[0, 0] > 0.5
    kept = [tracer.inception(s.field, 1).kv_peak for s in fields]
    assert kept == pytest.approx([each.kv_peak for each in new], rel=2e-3)


def test_each_site_has_its_own_onset(simulate):
    solved = simulate(COARSE, "needle-plate")
    sites = solved.corona_sites
    assert list(sites) == ["live", "droplet", "ground"] and sites["droplet"] > 2 * sites["live"]
    assert sites["live"] == pytest.approx(solved.criteria.streamer_inception_kv_peak)
