"""Which pockets of gas in a solid are sealed voids, and so carry no film."""

import pytest

import fieldsim
from fieldsim.case.arrangement import arrangement_of
from geometries.specimen import Role


@pytest.mark.parametrize(
    ("second", "is_void"),
    [({"role": "ground"}, False), ({"role": "live", "phase_deg": 120}, False), ({"role": "live"}, True)],
)
def test_a_pocket_between_two_potentials_is_no_void(second, is_void):
    parts = {
        "Resin": {"material": "epoxy", "rectangle_mm": [0, 0, 60, 40]},
        "Pocket": {"role": "air", "rectangle_mm": [20, 18, 40, 22]},
        "First": {"role": "live", "circle_mm": [20, 20, 5]},
        "Second": second | {"circle_mm": [40, 20, 5]},
        "Base": {"role": "ground", "rectangle_mm": [0, -5, 60, 0]},
    }
    specimen = arrangement_of(fieldsim.load_case({"geometry": {"depth_mm": 100, "parts": parts}})).build()
    x, y, _ = specimen.symmetry.placed(specimen.mesh.points[specimen.nodes(Role.WETTABLE)]).T
    assert ((abs(x - 30) < 10) & (abs(y - 20) < 3)).any() != is_void
