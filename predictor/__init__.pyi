from . import grid_search as grid_search
from . import regressor as regressor
