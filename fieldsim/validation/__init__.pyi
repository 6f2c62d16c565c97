from . import air_gaps as air_gaps
from . import bench as bench
from . import epoxy as epoxy
from . import insulators as insulators
from . import measurements as measurements
from . import solver as solver
