from . import unanchored as unanchored
from .answers import Events as Events
from .answers import events_of as events_of
