from . import assembly_tables as assembly_tables
from . import key_labels as key_labels
from . import scale as scale
from . import summary as summary
from . import sweep_columns as sweep_columns
from . import weather_summary as weather_summary
