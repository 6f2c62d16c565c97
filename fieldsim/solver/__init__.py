"""Solves a tagged mesh with given admittivities, and returns a field that can be evaluated anywhere."""
