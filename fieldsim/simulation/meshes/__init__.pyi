from . import wetted_part as wetted_part
