from . import exports as exports
from . import figures as figures
from . import page as page
from . import pages as pages
from . import text as text
