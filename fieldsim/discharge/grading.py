"""How floating foils change the puncture voltage of a wall, as in a capacitor-graded bushing.

The foils divide the wall into thin layers. Each is stronger for its thickness than the whole, but takes the share of
the voltage that the field gives it. When one fails, the others share its voltage. This model is assumed.
"""

import numpy as np
from scipy.spatial import KDTree

from fieldsim.analysis.mesh_graph import Medium
from fieldsim.discharge.route import NEGLIGIBLE, Route
from fieldsim.physics.solid import graded_puncture_voltage, puncture_voltage
from fieldsim.solver.field import Field
from geometries.arrays import Floats
from geometries.specimen import Role, Specimen


class Foils:
    """The floating foils of a specimen that lie within a solid."""

    def __init__(self, specimen: Specimen) -> None:
        boundary, has_role, points = specimen.boundary_facets, specimen.has_role, specimen.mesh.points
        is_buried = has_role(boundary.inside, Role.SOLID) & has_role(boundary.beyond, Role.SOLID)
        rows = np.flatnonzero(is_buried & has_role(boundary.face, Role.FLOATING))
        nodes = boundary.nodes[rows, : specimen.mesh.dimension]
        self._corners, self._names = points[nodes], np.array(specimen.names)[boundary.face[rows]]
        # At a foil's rim the cells of its two sides meet.
        sides = np.bincount(nodes.ravel()[np.unique(specimen.facet_fans[rows], return_index=True)[1]], minlength=1)
        rims = {name: (sides[nodes] == 1) & (self._names == name)[:, None] for name in set(self._names)}
        self._rims = {name: KDTree(self._corners[on_rim]) for name, on_rim in rims.items()}

    def gains(self, route: Route, field: Field) -> dict[int, float]:
        """Return the factor on the puncture voltage of each hop of a route that crosses foils."""
        hops, found = np.cumsum(route.media == Medium.METAL), {}
        for hop in {int(hops[segment]) for segment in route.solids} if len(self._names) else ():
            segments = [each for each in sorted(route.solids) if hops[each] == hop]
            thickness, crossed = 0.0, {}
            for segment in segments:
                start, end = route.points[segment : segment + 2]
                for name, share in self._crossed(start, end).items():
                    crossed[name] = thickness + share * route.lengths[segment], start + share * (end - start)
                thickness += route.lengths[segment]
            if inner := {name: own for name, own in crossed.items() if NEGLIGIBLE < own[0] < thickness - NEGLIGIBLE}:
                ends = route.points[[segments[0], segments[-1] + 1]]
                found[hop] = self._gain(inner, thickness, ends + 1e-4 * (ends[::-1] - ends), field)
        return found

    def _crossed(self, start: Floats, end: Floats) -> dict[str, float]:
        """Return the foils that a segment passes, with the share of its length at which it does."""
        low, high = np.minimum(start, end), np.maximum(start, end)
        near = np.flatnonzero(((self._corners.max(axis=1) >= low) & (self._corners.min(axis=1) <= high)).all(axis=1))
        corners = self._corners[near]
        ahead = np.broadcast_to(start - end, corners[:, :1].shape)
        matrices = np.concatenate([ahead, corners[:, 1:] - corners[:, :1]], axis=1).transpose(0, 2, 1)
        usable = np.abs(np.linalg.det(matrices)) > 1e-12
        shares = np.linalg.solve(matrices[usable], (start - corners[usable, 0])[..., None])[..., 0]
        hits = (shares > -1e-6).all(axis=1) & (shares[:, 0] < 1 + 1e-6) & (shares[:, 1:].sum(axis=1) < 1 + 1e-6)
        return dict(zip(self._names[near[usable][hits]].tolist(), shares[hits, 0].tolist(), strict=True))

    def _gain(self, crossed: dict[str, tuple[float, Floats]], thickness: float, ends: Floats, field: Field) -> float:
        """Return the factor on one hop's puncture voltage. It is limited by a discharge that goes round the foils."""
        names = sorted(crossed, key=lambda name: crossed[name][0])
        first, last = field.potential_at(field.system.locator.locate(ends, (8, 48)))
        layers = np.diff([0.0, *(crossed[name][0] for name in names), thickness])
        voltages = np.abs(np.diff([first, *map(field.potential_of, names), last]))
        reach = max(self._rims[name].query(crossed[name][1])[0] for name in names)
        around = puncture_voltage(np.hypot(thickness, 2 * min(reach, 1e9)), 1.0)
        return float(min(graded_puncture_voltage(layers, voltages), around) / puncture_voltage(thickness, 1.0))
