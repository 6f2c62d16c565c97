"""Predict the voltage at which insulation discharges. Start with `load_case`, `run`, `sweep` and `train`."""

import lazy_loader

from fieldsim.name_clashes import refuse_name_clashes

refuse_name_clashes()

# Each name of the stub beside this file loads on first use, so a command pays only for what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
