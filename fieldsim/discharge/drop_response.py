"""The field round one rigid drop on a flat solid, in a uniform field along the surface and in one across it.

The drop conducts, and carries no net charge. In toroidal coordinates (τ, σ) its surface and the solid's are lines of
constant σ, and the contact line lies at infinite τ. So a plain grid resolves the singular field there.
"""

from functools import lru_cache

import numpy as np
import scipy
import skfem

from fieldsim.discharge.field_lines import streamer_voltages
from fieldsim.discharge.sites import GLIDE_HEIGHT
from geometries.arrays import Floats, Mask
from geometries.cap import Cap

# The grid has this many cells along τ, along σ in the air and along σ in the solid. It ends at this τ.
CELLS, LAST_TAU = (28, 20, 12), 7.0
# The angles between the field and the surface for which inception is worked out, from 0 to a right angle.
FIELD_ANGLES = np.linspace(0, np.pi / 2, 7)
# Avalanches start at these shares of the drop's outline from the contact line, and run for this many radii.
START_SHARES, RAY_LENGTH = np.linspace(0, 1, 13) ** 2, 3.0


class DropResponse:
    """The field round a drop of one contact angle on one solid. Lengths are in units of the wetted circle's radius."""

    def __init__(self, angle: float, permittivity: float) -> None:
        self._cap, top = Cap(1.0, angle), np.pi - angle
        self._tau = LAST_TAU * np.linspace(0, 1, CELLS[0] + 1) ** 2
        self._sigma = top * np.linspace(0, 1, CELLS[1] + 1) ** 1.5
        below = -np.pi * np.linspace(1, 0, CELLS[2] + 1)[:-1] ** 2
        mesh = skfem.MeshQuad.init_tensor(self._tau, np.append(below, self._sigma))
        basis, (tau, sigma) = skfem.Basis(mesh, skfem.ElementQuad1(), intorder=2), mesh.p
        points = np.asarray(basis.global_coordinates())
        radius, _, scale = _placed(*points)
        weight = np.where(points[1] < 0, permittivity, 1.0)
        across = skfem.BilinearForm(lambda u, v, _: weight * radius * (u.grad * v.grad).sum(axis=0)).assemble(basis)
        around = skfem.BilinearForm(lambda u, v, _: weight * scale**2 / radius * u * v).assemble(basis)
        (rho, z, _), on_top, far = _placed(tau, sigma), sigma == top, (tau == 0) & (sigma == 0)
        on_drop = on_top | (sigma == -np.pi) | (tau == LAST_TAU)

        def solved(matrix: scipy.sparse.csr_matrix, on_the_drop: Floats, held: Mask) -> Floats:
            known = np.where(on_drop, on_the_drop, 0.0)
            return np.asarray(skfem.solve(*skfem.condense(matrix, x=known, D=np.flatnonzero(on_drop | held))))

        # Solve for what the drop adds to the potentials −ρ cos φ and −z of the two uniform fields.
        along = solved(across + around, rho, tau == 0)
        earthed, charged = (solved(across, each, far) for each in (z / np.where(z < 0, permittivity, 1), np.ones(1)))
        normal = earthed - charged * (across @ earthed)[on_drop].sum() / (across @ charged)[on_drop].sum()
        self.moments = (
            self._cap.volume * self._cap.centroid_height + np.pi * ((across + around) @ along) @ (on_top * z * rho),
            self._cap.volume + 2 * np.pi * (across @ normal) @ (on_top * z),
        )
        """∫ x z Eₙ dA in a unit field along x, and ∫ z Eₙ dA in one along z, over the drop's free surface."""
        in_air = np.lexsort((sigma, tau))[np.tile(np.append(below, self._sigma) >= 0, len(self._tau))]
        self.inception_fields = lru_cache(maxsize=8)(self._inception_fields)
        self._added = np.reshape([along[in_air], normal[in_air]], (2, len(self._tau), -1))

    def _added_at(self, rho: Floats, z: Floats) -> Floats:
        """Return what the drop adds to each of the two potentials, at points of the air in the plane of the field."""
        toroidal = np.log((rho + 1 + 1j * z) / (rho - 1 + 1j * z))
        grids = (toroidal.real, self._tau), (-toroidal.imag, self._sigma)
        places = [np.interp(values, grid, np.arange(len(grid))) for values, grid in grids]
        # This is bilinear interpolation. Importing scipy.ndimage for it would take longer than computing it here.
        weights = [
            (1 - np.abs(at[..., None] - np.arange(len(grid)))).clip(min=0)
            for at, (_, grid) in zip(places, grids, strict=True)
        ]
        return np.asarray(np.einsum("...i,kij,...j->...k", weights[0], self._added, weights[1]))

    def _inception_fields(self, radius: float, density: float) -> Floats:
        """Return the peak field [kV/mm] that starts a streamer on a drop of that radius [mm], for `FIELD_ANGLES`.

        The avalanches leave normal to the drop's surface, or glide along the solid from the contact line.
        """
        cap, height = self._cap, min(GLIDE_HEIGHT / radius, self._cap.height / 4)
        polar = np.arccos((height - cap.centre_height) / cap.ball_radius) * (1 - np.append(0, START_SHARES))
        outward = np.array([np.sin(polar), np.cos(polar)])
        starts = cap.ball_radius * outward + [[0], [cap.centre_height]]
        outward[:, 0] = 1, 0
        distances = np.append(0, np.geomspace(height / 2, RAY_LENGTH, 30))
        rho, z = starts[:, None] + distances[:, None] * outward[:, None]
        z = z.clip(min=height)
        potentials = self._added_at(rho, z) - np.stack([rho, z], axis=-1)
        steps = np.hypot(np.diff(rho, axis=0), np.diff(z, axis=0))
        # The field may point away from the surface or towards it.
        mixes = np.array([np.tile(np.cos(FIELD_ANGLES), 2), np.ravel([np.sin(FIELD_ANGLES), -np.sin(FIELD_ANGLES)])])
        fields = np.abs(np.diff(potentials, axis=0) @ mixes) / steps[..., None]
        lines = fields.reshape(len(steps), -1), radius * steps.repeat(mixes.shape[1], axis=1)
        return np.asarray(streamer_voltages(*lines, density).reshape(-1, len(FIELD_ANGLES)).min(axis=0))


drop_response = lru_cache(maxsize=32)(DropResponse)


def _placed(tau: Floats, sigma: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the distance from the axis, the height, and the length of a unit step in either coordinate."""
    scale = 1 / (np.cosh(tau) - np.cos(sigma)).clip(min=1e-30)
    return np.sinh(tau) * scale, np.sin(sigma) * scale, scale
