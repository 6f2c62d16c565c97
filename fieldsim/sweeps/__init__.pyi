from . import batches as batches
from . import cluster as cluster
from . import engine as engine
from . import points as points
from . import running as running
