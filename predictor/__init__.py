"""Fitting, validating and saving regression models on tables of numbers."""

import lazy_loader

# The imports are lazy, because scikit-learn takes a second to load and some models do not need it.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
