import pytest


@pytest.fixture
def coax():
    """Makes a coaxial cable, with 6 mm inside and 40 mm outside."""

    def case(filling="epoxy", **tables):
        parts = {
            "Sheath": {"role": "ground", "circle_mm": [0, 0, "outer + 2"]},
            "Resin": {"material": filling, "circle_mm": [0, 0, "outer"]},
            "Core": {"role": "live", "circle_mm": [0, 0, "inner"]},
        }
        return {"parameters": {"inner": 6, "outer": 40}, "geometry": {"depth_mm": 1000, "parts": parts}, **tables}

    return case
