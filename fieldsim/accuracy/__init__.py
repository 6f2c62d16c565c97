"""The estimated error of a solved mesh, and where it needs smaller cells.

Errors are relative unless a unit is given. The factors were fitted on random cases; see docs/verification.md.
"""
