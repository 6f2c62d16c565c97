from . import canvas as canvas
