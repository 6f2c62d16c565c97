"""The assumptions and limits that the report of one case lists."""

from fieldsim.case.check_names import WET_TEST
from fieldsim.physics.events import EVENTS
from fieldsim.rating.assessment import Assessment
from fieldsim.rating.requirements import TEST_SOURCES
from geometries.specimen import Role

SURROUNDINGS = {
    "open": "A wall or a neighbour counts only if the geometry includes it.",
    "earthed": "The part stands in an earthed enclosure, whose size the inputs give.",
    "insulating": "No field leaves the model through its outer boundary.",
}
PLANAR = (
    "The part has this section at every depth, so its ends are not judged. Capacitances and currents are for the "
    "depth that the inputs give. The charges of all conductors add up to zero."
)


def assumptions(a: Assessment) -> list[str]:
    """Return only the statements that apply to this case."""
    statements = [
        "This report is a prediction by calculation. It does not replace a type test.",
        "A 90 % interval is expected to hold the mean of repeated tests in nine cases out of ten. "
        "Single tests scatter further, so its low end is not a withstand voltage.",
        _basis(a),
        "The field has no space charge and no surface charge from earlier discharges. "
        + SURROUNDINGS[a.case.surroundings.kind],
        PLANAR * bool(a.simulation.field.mesh.depth),
        _conductors(a),
        _materials(a),
        _atmosphere(a),
        _tests(a),
        _recalled(a),
    ]
    return [each for each in statements if each]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _basis(a: Assessment) -> str:
    events = a.events.possible()
    fitted = [EVENTS[name].lower() for name, voltage in events.items() if voltage.basis == "model"]
    if not fitted:
        return "The voltages rest on discharge physics, because no measurement in the training data is like this case."
    rest = " The other voltages rest on discharge physics." * (len(fitted) < len(events))
    return f"For {_listed(fitted)}, the model was fitted to measurements that are close to this case.{rest}"


def _conductors(a: Assessment) -> str:
    specimen = a.simulation.specimen
    applies = {
        "All voltages are source voltages. A part's amplitude and phase give its potential to earth.": (
            len(specimen.phases) > 1
        ),
        "The ends that the inputs list as cut continue in the real part. So they start no discharge, and are left out "
        "of the highest field.": specimen.cut_ends,
        "Floating parts carry no net charge.": specimen.named(Role.FLOATING),
    }
    return " ".join(words for words, used in applies.items() if used)


def _materials(a: Assessment) -> str:
    if not a.case.materials:
        return ""
    return (
        "The solids are uniform, and have no defects other than those that are drawn. Unless the case sets them, "
        "their properties are assumed values for that kind of material, and were not measured on this part."
    )


def _atmosphere(a: Assessment) -> str:
    state = a.simulation.surface
    drops = " Droplets keep their shape in the field." * bool(a.simulation.specimen.named(Role.WATER))
    return (
        "The predicted voltages hold for the air given in the inputs, whose density is "
        f"{100 * state.air_density:.0f} % of that at 101.3 kPa and 20 °C.{drops}"
    )


def _tests(a: Assessment) -> str:
    if not a.checks.keys() & TEST_SOURCES:
        return ""
    rain = " The test in rain adds the standard rain." * (WET_TEST in a.checks)
    phases = " Each phase is energised in turn, with the others earthed." * (len(a.simulation.specimen.phases) > 1)
    return (
        "The withstand tests are calculated for the clean, dry part at 20 °C and 11 g/m³ of humidity, and at the "
        f"case's own air pressure.{rain}{phases}"
    )


def _recalled(a: Assessment) -> str:
    mechanisms = {voltage.mechanism for voltage in a.events.possible().values()}
    impulses = a.case.source.waveform != "ac" or bool(a.checks.keys() & {"impulse_withstand", "switching_withstand"})
    case, rating = a.case, a.case.rating
    solids = [*case.geometry.solids.values()] if case.geometry else [case.insulator or case.slab]
    applies = {
        "the standard test levels": bool(
            rating and rating.highest_kv and not (rating.ac_withstand_kv and rating.impulse_withstand_kv)
        ),
        "the constants for impulse voltages": impulses,
        "the strengths of the solids": bool(case.materials) and not all(each.strength_kv_mm for each in solids),
        "the field that a polymer tolerates in service": "solid_stress" in a.checks,
        "the constants of an arc on a wet layer": bool(mechanisms & {"dry-band arc", "pollution flashover"}),
        "the laws of gliding sparks": "gliding spark" in mechanisms,
        "the field at which a drop becomes unstable": "drop corona" in mechanisms or "drop_corona" in a.checks,
        "the standard rain": WET_TEST in a.checks,
    }
    if not (topics := [words for words, used in applies.items() if used]):
        return ""
    return (
        "These values are recalled from the literature, and were neither measured nor checked at the source: "
        f"{_listed(topics)}."
    )
