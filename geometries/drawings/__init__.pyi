from . import areas as areas
from . import arrangement as arrangement
