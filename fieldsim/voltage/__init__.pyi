from .prediction import Events as Events
from .prediction import events_of as events_of
