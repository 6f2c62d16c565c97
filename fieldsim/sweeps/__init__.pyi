from . import cluster as cluster
from . import points as points
from . import running as running
