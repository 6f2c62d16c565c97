from .dxf.reading import read_dxf as read_dxf
from .dxf.reading import unit_of as unit_of
