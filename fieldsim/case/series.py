"""The standard series of insulation levels."""

# For each highest voltage for equipment: the AC withstand [kV rms] and the lightning impulse withstand [kV peak].
# They are IEC 60071-1's range I as recalled, and so assumed. Where it lists several, these are the usual ones.
LEVELS = {
    3.6: (10.0, 40.0),
    7.2: (20.0, 60.0),
    12.0: (28.0, 75.0),
    17.5: (38.0, 95.0),
    24.0: (50.0, 125.0),
    36.0: (70.0, 170.0),
    52.0: (95.0, 250.0),
    72.5: (140.0, 325.0),
    100.0: (185.0, 450.0),
    123.0: (230.0, 550.0),
    145.0: (275.0, 650.0),
    170.0: (325.0, 750.0),
    245.0: (460.0, 1050.0),
}


def standard_levels(highest_kv: float) -> tuple[float, float] | tuple[None, None]:
    """Return the AC [kV rms] and impulse [kV peak] withstand levels of the lowest Um at or above `highest_kv`."""
    return next((levels for kv, levels in LEVELS.items() if highest_kv <= kv), (None, None))
