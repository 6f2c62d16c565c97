"""The field problem, stated once in scikit-fem.

With the relative admittivity κ = ε_r + σ/(jωε₀) of each region, and κ_s [mm] of a film,

    ∫ κ ∇φ·∇v dV  +  ∫ κ_s ∇ₜφ·∇ₜv dS over the film  +  ∫ φ v |r·n| / r² dS over an open boundary  =  0.

The last term says that φ falls as 1/r from there on. Here r runs from the origin.

`assembly` computes the same matrices faster, and the tests hold it to these forms.
"""

from typing import Any

import numpy as np
from skfem import BilinearForm
from skfem.helpers import dot, grad


def _ring(w: Any) -> Any:
    """Return the circumference that a point of an axisymmetric (x, r) mesh stands for, or 1 in 3D."""
    return 2 * np.pi * w.x[1] if len(w.x) == 2 else 1.0


def _volume(u: Any, v: Any, w: Any) -> Any:
    return dot(grad(u), grad(v)) * _ring(w)


def _film(u: Any, v: Any, w: Any) -> Any:
    return (dot(grad(u), grad(v)) - dot(grad(u), w.n) * dot(grad(v), w.n)) * _ring(w)


def _open_boundary(u: Any, v: Any, w: Any) -> Any:
    return u * v * abs(dot(w.x, w.n)) / dot(w.x, w.x) * _ring(w)


volume, film, open_boundary = map(BilinearForm, (_volume, _film, _open_boundary))
