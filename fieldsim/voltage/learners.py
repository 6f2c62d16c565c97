"""The learners that work on the quantities of simulated cases."""

from functools import partial

from fieldsim.voltage.calibrated_model import CALIBRATED, CalibratedSVR, Measurements
from fieldsim.voltage.paper import PAPER_LEARNER, PaperSVR
from predictor.contract import Learner
from predictor.search_options import OPEN_SEARCH, SearchOptions

PHYSICS = "physics"


def case_learners(
    calibrate: bool = True, event: str = "arc", earlier: Measurements | None = None, search: SearchOptions = OPEN_SEARCH
) -> dict[str, Learner]:
    calibrated = partial(CalibratedSVR, event=event, earlier=earlier, calibrate=calibrate, search=search)
    return {
        CALIBRATED: calibrated,
        PAPER_LEARNER: partial(PaperSVR, calibrate=calibrate, search=search),
        PHYSICS: partial(calibrated, correct=False),
    }
