from . import case_predictions as case_predictions
from . import loading as loading
from . import migration as migration
from . import prediction as prediction
from . import simulated as simulated
from . import suggestion as suggestion
