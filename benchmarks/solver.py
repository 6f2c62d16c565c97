"""fieldsim against NGSolve and stock scikit-fem: python -m benchmarks.solver [--quick] [--json] [--threads N]

A needle against a plate is solved at two sizes, and the other `examples` at their normal one. Needs the extra `bench`.
"""

import argparse
import json
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import ngsolve
import numpy as np
import skfem
from threadpoolctl import threadpool_limits

from benchmarks import ngsolve_peer as peer
from benchmarks.examples import EXAMPLES, Example
from benchmarks.ngsolve_slab import own_mesh
from benchmarks.timing import NOISE, Ladder, log, own_output, quickest, shortest, timed
from fieldsim.analysis.features import features
from fieldsim.analysis.profile import Profile
from fieldsim.solver.elements import weak_form
from fieldsim.solver.elements.basis import ELEMENTS
from fieldsim.solver.field import Field
from geometries.arrays import Floats, Indices, Mask, marked
from geometries.elements import element

# For each order, cell sizes that give about 50,000 and 500,000 unknowns.
SIZES, SMOKE_SIZE = {2: (1.1, 0.45), 3: (0.85, 0.36)}, 2.2
# NGSolve gets the loosest tolerance at which its profile agrees with ours to this share of the mean field.
AGREEMENT, TOLERANCES = 1e-2, (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)


def stock(field: Field) -> Floats:
    """scikit-fem's own assembly and spsolve, for the potential at each cell's corners.

    Its `probes` fails on curved meshes, so the profile is left out.
    """
    mesh, space = field.mesh, field.system.space
    cells = space.cells.nodes
    curved = skfem.MeshTet2(np.ascontiguousarray(mesh.points.T), np.ascontiguousarray(cells.T))
    basis = skfem.Basis(curved, ELEMENTS[space.order][-1](), intorder=2 * space.order - 1)
    matrix = sum(
        abs(field.materials[name]) * weak_form.volume.assemble(basis.with_elements(rows))
        for name, rows in mesh.regions.items()
    )
    off_node = element(10).values(basis.elem.doflocs).round(9) == 0

    def on(*names: str) -> Indices:
        nodes = marked(len(mesh.points), *(mesh.faces[name] for name in names))
        return np.unique(basis.element_dofs.T[(nodes[cells][:, None] | off_node).all(axis=2)])

    potential = marked(basis.N, on("live")).astype(float)
    solution = skfem.solve(*skfem.condense(matrix, x=potential, D=on("live", "ground", "outer")))
    return np.asarray(solution[basis.element_dofs[:4].T])


def inner(profile: Profile) -> Mask:
    """The samples that are not next to an interface or an electrode, where the side is a matter of rounding."""
    x = profile.points_mm[:, 0]
    jumps = np.append(x[:-1][profile.regions[1:] != profile.regions[:-1]], x[[0, -1]])
    return np.asarray(np.abs(x[:, None] - jumps).min(axis=1) > 1e-3)


def agreeing(imported: Any, field: Field, profile: Profile, setting: str) -> tuple[float, Callable[[], object]]:
    """NGSolve's solve with this setting, at the loosest tolerance that agrees, and its time."""
    keep, order = inner(profile), field.basis.order
    mean = features(profile.distance_cm, profile.magnitude_kv_cm)["Eave"]
    for tolerance in TOLERANCES:
        x = profile.points_mm[keep, 0]
        work = partial(peer.solve, imported, field.materials, x, profile.points_mm[0, 2], setting, tolerance, order)
        seconds, (strength, iterations) = timed(work)
        # Samples on a face between two cells may be read from either, so the odd one may differ.
        difference = np.quantile(np.abs(strength - profile.magnitude_kv_cm[keep]), 0.99) / mean
        if difference < AGREEMENT:
            log(f"  NGSolve, {setting}: {seconds:.2f} s, {iterations} iterations, differs by {difference:.1e}")
            return seconds, work
    sys.exit(f"NGSolve ({setting}) and fieldsim differ by {difference:.1e} of the mean field.")


def same_mesh(example: Example, coarseness: float, order: int, rounds: int, with_stock: bool = False) -> dict[str, Any]:
    """Every built-in setting of NGSolve is tried, and those that come near its best are timed again."""
    specimen = example.built(coarseness, order)
    mesh, solve = specimen.mesh, partial(example.solved, specimen, order)
    tracemalloc.start()
    field, profile = solve()
    peak = tracemalloc.get_traced_memory()[1] + mesh.points.nbytes + mesh.cells.nbytes
    tracemalloc.stop()
    unknowns, imported = field.system.unknowns, peer.imported(mesh)
    log(f"{unknowns:,} unknowns; fieldsim takes {field.iterations} iterations")
    settings = list(peer.BUILT_IN)
    tried = {name: agreeing(imported, field, profile, name) for name in (*settings, peer.OURS)}
    close = [name for name in settings if tried[name][0] < NOISE * min(tried[other][0] for other in settings)]
    seconds, *theirs = shortest([solve, *(tried[name][1] for name in (*close, peer.OURS))], rounds)
    times = dict(zip((*close, peer.OURS), theirs, strict=True))
    row: dict[str, Any] = {
        "unknowns": unknowns,
        "iterations": field.iterations,
        "kb_per_unknown": peak / 1000 / unknowns,
        "fieldsim_s": seconds,
        "ngsolve_s": min(theirs),
        "ngsolve_setting": min(times, key=times.__getitem__),
        "ngsolve_built_in_s": min(times[name] for name in close),
        "ngsolve_with_our_preconditioner_s": times[peer.OURS],
    }
    if with_stock:
        row["stock_s"], potential = timed(partial(stock, field))
        difference = np.abs(potential - field.potential[field.system.space.cells.nodes[:, :4]]).max()
        log(f"  stock scikit-fem: {row['stock_s']:.2f} s, differs by {difference:.1e} V")
        if difference > 1e-3:
            sys.exit("Stock scikit-fem and fieldsim do not agree.")
    return row


def from_geometry(example: Example, smoke: bool) -> dict[str, Any]:
    """Each side may pick its order and its cheapest mesh, and NGSolve its grading and preconditioner too."""

    def with_fieldsim(coarseness: float, order: int) -> tuple[Floats, Floats]:
        profile = example.solved(example.built(coarseness, order), order)[1]
        return profile.points_mm[:, 0], profile.magnitude_kv_cm

    # NGSolve is handed our sample points for nothing.
    field, profile = example.solved(example.built(SMOKE_SIZE if smoke else 1.0, 2), 2)
    x, height = profile.points_mm[:, 0], example.slab.path_height

    def with_ngsolve(scale: float, order: int, grading: float, setting: str) -> tuple[Floats, Floats] | None:
        mesh = own_mesh(example.slab, scale, order, grading)
        return None if mesh is None else (x, peer.solve(mesh, field.materials, x, height, setting, 1e-5, order)[0])

    tolerance = 0.3 if smoke else 0.01
    log(f"From the geometry to a profile within {tolerance:.0%}")
    sizes = (SMOKE_SIZE, 2.0) if smoke else (2.0, 1.7, 1.5, 1.3, 1.15, 1.0, 0.85)
    ladders: dict[str, Ladder[tuple[Floats, Floats]]] = {
        f"order {order}": [(f"cell size {size}", partial(with_fieldsim, size, order)) for size in sizes]
        for order in ((2,) if smoke else (3, 2))
    }
    ours = quickest("fieldsim", ladders, example.error_of, tolerance)
    choices = list(product((3, 4, 2), (0.5, 0.7), (peer.OURS, "bddc, vertex wirebasket", "multigrid")))
    series: dict[str, Ladder[tuple[Floats, Floats]]] = {
        f"order {order}, grading {grading}, {setting}": [
            (f"scale {scale}", partial(with_ngsolve, scale, order, grading, setting))
            for scale in (4, 2.8, 2, 1.4, 1, 0.7, 0.5)
        ]
        for order, grading, setting in (choices[-2:-1] if smoke else choices)
    }
    theirs = quickest("NGSolve", series, example.error_of, tolerance)
    our_s, their_s = shortest([ours.work, theirs.work], 1 if smoke else 9)
    return {
        "fieldsim_s": our_s,
        "fieldsim_setting": ours.label,
        "ngsolve_s": their_s,
        "ngsolve_setting": theirs.label,
    }


def least_speedup(rows: list[dict[str, Any]], theirs: str = "ngsolve_s") -> float:
    return float(min(row[theirs] / row["fieldsim_s"] for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the needle's smallest size alone")
    parser.add_argument("--smoke", action="store_true", help="tiny meshes, to see that this runs")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--threads", type=int, default=1, help="for all sides")
    parser.add_argument("--order", type=int, choices=SIZES, default=3, help="of both sides, on the same mesh")
    parser.add_argument("--same-mesh", action="store_true", help="without the runs from the geometry")
    options, output = parser.parse_args(), own_output()
    ngsolve.SetNumThreads(options.threads)
    ngsolve.ngsglobals.msg_level = 0
    (small, large), needle, order = SIZES[options.order], EXAMPLES["needle"], options.order
    others = [] if options.quick or options.smoke else [name for name in EXAMPLES if name != "needle"]
    with threadpool_limits(options.threads):
        size, rounds = (SMOKE_SIZE, 1) if options.smoke else (small, 7)
        row = same_mesh(needle, size, order, rounds, with_stock=True)
        sizes = [row, same_mesh(needle, large, order, 2)] if others else [row]
        meshes = {name: same_mesh(EXAMPLES[name], 1.0, order, 5) for name in others}
        names = [] if options.quick or options.same_mesh else ["needle", *others]
        felt = {name: from_geometry(EXAMPLES[name], options.smoke) for name in names}
    rows = [*sizes, *meshes.values()]
    document = {
        "speedup_vs_ngsolve": least_speedup(rows),
        "speedup_vs_ngsolve_built_in": least_speedup(rows, "ngsolve_built_in_s"),
        "speedup_vs_stock": least_speedup([row], "stock_s"),
        **({"speedup_from_geometry": least_speedup([*felt.values()])} if felt else {}),
        "threads": options.threads,
        "order": order,
        "sizes": sizes,
        "from_geometry": felt.get("needle"),
        "other_geometries": {name: {"same_mesh": meshes[name], "from_geometry": felt.get(name)} for name in others},
    }
    print(json.dumps(document, indent=None if options.json else 1), file=output, flush=True)


if __name__ == "__main__":
    main()
