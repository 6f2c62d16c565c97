"""Whether measurements exist of a case's kind: of its surface state, its mechanism and its test protocol.

A case can lie near the rows in every quantity, and still join two states that were only measured apart.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldsim.physics.events import NEVER_KV
from fieldsim.voltage.applicability import kinds, wet_share
from fieldsim.voltage.quantities import Columns

KIND, SURFACE_STATE, MECHANISM, PROTOCOL = "kind of part and waveform", "surface state", "mechanism", "test protocol"
# Two ramps are one protocol if their rates are within this factor. Assumed.
RAMP_FACTOR = 3.0


class Test(NamedTuple):
    """The kind, surface state, mechanism and ramp of a test that was made."""

    kind: str
    state: tuple[bool, ...]
    mechanism: str
    ramp_kv_s: float


def surface_states(q: Columns) -> NDArray[np.bool_]:
    """Return for each row whether its surface bears dew, droplets, salt, frost, a conducting film and rain."""
    amounts = (q[name] > 0 for name in ("dew_g_m2", "droplet_area_mm2", "damp_salt_mg_cm2", "frost"))
    return np.column_stack([*amounts, wet_share(q) > 0.5, q["rain_flashover_kv_1"] < NEVER_KV])


def tests_in(rows: Columns, mechanisms: NDArray[np.str_]) -> set[Test]:
    states = map(tuple, surface_states(rows).tolist())
    return set(map(Test, kinds(rows).tolist(), states, mechanisms.tolist(), rows["ramp_kv_s"].tolist()))


def unmeasured(tests: Iterable[Test], q: Columns, mechanisms: NDArray[np.str_]) -> NDArray[np.str_]:
    """Return for each case the first aspect that no test shares with it, or "" if one test shares all.

    A test covers a surface that bears the same things or fewer. The applicability domain compares the amounts.
    """
    own_kinds, states, ramps = kinds(q), surface_states(q), q["ramp_kv_s"]
    shared = np.zeros(len(mechanisms), int)
    for test in tests:
        kind, state = own_kinds == test.kind, (states <= test.state).all(axis=1)
        protocol = np.maximum(ramps, test.ramp_kv_s) <= RAMP_FACTOR * np.minimum(ramps, test.ramp_kv_s)
        matches = [kind, state, mechanisms == test.mechanism, protocol]
        shared = np.maximum(shared, np.cumprod(matches, axis=0).sum(axis=0))
    return np.array([KIND, SURFACE_STATE, MECHANISM, PROTOCOL, ""])[shared]
