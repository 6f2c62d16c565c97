from . import answer as answer
from . import curve as curve
from . import question as question
from . import solving as solving
