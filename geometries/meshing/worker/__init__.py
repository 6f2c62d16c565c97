"""The code that calls Gmsh. It runs in a process of its own, which `resident.py` starts."""
