from . import result_files as result_files
