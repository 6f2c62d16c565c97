from . import forecasting as forecasting
from . import log as log
from . import risk as risk
