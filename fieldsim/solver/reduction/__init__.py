"""A reduced basis of earlier solutions, with which a sweep solves later points on one mesh faster."""
