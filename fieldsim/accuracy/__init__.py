"""How far a solved mesh is from the truth, and where it needs smaller cells.

All errors are shares. The factors in these modules were fitted on random cases, as docs/verification.md describes.
"""
