"""Geometry recipes (arrangements), and their meshes with a role for each part (specimens). Lengths are in mm."""
