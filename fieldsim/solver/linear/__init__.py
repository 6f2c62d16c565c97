"""Direct and iterative solvers of the assembled linear system."""
