from . import conductors as conductors
