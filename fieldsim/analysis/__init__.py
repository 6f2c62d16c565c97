"""Measurements on a specimen and its field: distances, paths, features, peaks and shelter from rain."""
