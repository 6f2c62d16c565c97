"""The folder of the cases, measurements and models that ship with fieldsim."""

from pathlib import Path

# The folder is found by its path, because an import could pick up a cases.py beside the user's script.
SHIPPED = Path(__file__).parents[2] / "cases"
