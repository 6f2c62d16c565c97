from . import areas as areas
from . import arrangement as arrangement
from .dxf.reading import read_dxf as read_dxf
from .dxf.reading import unit_of as unit_of
