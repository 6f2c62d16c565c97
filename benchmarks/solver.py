"""fieldsim against NGSolve and stock scikit-fem: python -m benchmarks.solver [--quick] [--json] [--threads N]

The problem is a needle against a plate, with four droplets, in an earthed cube. Needs the extra `bench`.
"""

import argparse
import json
import sys
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import ngsolve
import numpy as np
import skfem
from threadpoolctl import threadpool_limits

import fieldsim
from benchmarks import ngsolve_peer as peer
from benchmarks.timing import Ladder, log, own_output, quickest, shortest, timed
from fieldsim.analysis.features import features
from fieldsim.analysis.profile import Profile
from fieldsim.analysis.survey import Survey
from fieldsim.simulation.materials import materials
from fieldsim.simulation.problem import problem_of
from fieldsim.solver import weak_form
from fieldsim.solver.field import Field
from fieldsim.solver.reduced import ReducedSolver
from fieldsim.solver.threads import together
from geometries.arrays import Complexes, Floats, Mask
from geometries.specimen import Specimen

CHANGES = {"electrodes.live.shape": "needle", "droplets.count": 4, "surroundings.kind": "earthed"}
PROBLEM = problem_of(fieldsim.load_case("clean", CHANGES))
HEIGHT = PROBLEM.arrangement.path_height
# For each order, cell sizes that give about 50,000 and 500,000 unknowns.
SIZES, SMOKE_SIZE = {2: (1.1, 0.45), 3: (0.85, 0.36)}, 2.2
# NGSolve 6.2.2608 on its own mesh, at order 4 with 653,819 unknowns.
REFERENCE = {"Emax": 23.581, "Eave": 0.34275, "Estd": 1.3065, "Ss": 5.473}
# NGSolve gets the loosest tolerance at which its profile agrees with ours to this share of the mean field.
AGREEMENT, TOLERANCES = 1e-2, (1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8)


def built(coarseness: float, order: int) -> Specimen:
    return replace(PROBLEM.arrangement, coarseness=coarseness, order=order).build()


def ours(specimen: Specimen, order: int) -> tuple[Field, Profile]:
    """The evaluator's own steps, as far as the profile."""
    survey = Survey(specimen, order)
    solve = partial(ReducedSolver(survey.system).solve, materials(PROBLEM, specimen))
    field, sampler = together(solve, lambda: survey.sampler)
    return field, sampler.profile(field)


def stock(field: Field) -> Complexes:
    """scikit-fem's own assembly and spsolve. Its `probes` fails on curved meshes, so the profile is left out."""
    mesh = field.mesh
    curved = skfem.MeshTet2(np.ascontiguousarray(mesh.points.T), np.ascontiguousarray(mesh.cells.T))
    basis = skfem.Basis(curved, skfem.ElementTetP2())
    matrix = sum(
        complex(field.materials[name]) * weak_form.volume.assemble(basis.with_elements(rows))
        for name, rows in mesh.regions.items()
    )
    dof = np.empty(len(mesh.points), int)
    dof[mesh.cells.T] = basis.element_dofs
    potential = np.zeros(basis.N, complex)
    potential[dof[mesh.faces["live"]]] = 1
    held = np.unique(dof[np.vstack([mesh.faces[name] for name in ("live", "ground", "outer")])])
    return np.asarray(skfem.solve(*skfem.condense(matrix, x=potential, D=held))[dof])


def inner(profile: Profile) -> Mask:
    """The samples that are not next to an interface or an electrode, where the side is a matter of rounding."""
    x = profile.points_mm[:, 0]
    jumps = np.append(x[:-1][profile.regions[1:] != profile.regions[:-1]], x[[0, -1]])
    return np.asarray(np.abs(x[:, None] - jumps).min(axis=1) > 1e-3)


def agreeing(imported: Any, field: Field, profile: Profile, setting: str) -> tuple[float, Callable[[], object]]:
    """NGSolve's solve with this setting, at the loosest tolerance that agrees, and its time."""
    keep, order = inner(profile), field.basis.order
    for tolerance in TOLERANCES:
        x = profile.points_mm[keep, 0]
        work = partial(peer.solve, imported, field.materials, x, HEIGHT, setting, tolerance, order)
        seconds, (strength, iterations) = timed(work)
        # Samples on a face between two cells may be read from either, so the odd one may differ.
        difference = np.quantile(np.abs(strength - profile.magnitude_kv_cm[keep]), 0.99) / REFERENCE["Eave"]
        if difference < AGREEMENT:
            log(f"  NGSolve, {setting}: {seconds:.2f} s, {iterations} iterations, differs by {difference:.1e}")
            return seconds, work
    sys.exit(f"NGSolve ({setting}) and fieldsim differ by {difference:.1e} of the mean field.")


def same_mesh(coarseness: float, order: int, settings: list[str], rounds: int) -> tuple[dict[str, Any], list[str]]:
    """Also gives the settings that are worth a try on a larger mesh. That gets no `rounds`, and no stock solver."""
    specimen = built(coarseness, order)
    mesh, solve = specimen.mesh, partial(ours, specimen, order)
    tracemalloc.start()
    field, profile = solve()
    peak = tracemalloc.get_traced_memory()[1] + mesh.points.nbytes + mesh.cells.nbytes
    tracemalloc.stop()
    unknowns, imported = field.system.unknowns, peer.imported(mesh)
    log(f"{unknowns:,} unknowns; fieldsim takes {field.iterations} iterations")
    tried = {name: agreeing(imported, field, profile, name) for name in (*settings, peer.OURS)}
    close = [name for name in settings if tried[name][0] < 2 * min(tried[other][0] for other in settings)]
    if rounds:
        timed_again = [*close, peer.OURS]
        seconds, *theirs = shortest([solve, *(tried[name][1] for name in timed_again)], rounds)
        times = dict(zip(timed_again, theirs, strict=True))
    else:
        seconds, times = timed(solve)[0], {name: spent for name, (spent, _) in tried.items()}
    best = min(close, key=times.__getitem__)
    row: dict[str, Any] = {
        "unknowns": unknowns,
        "iterations": field.iterations,
        "kb_per_unknown": peak / 1000 / unknowns,
        "fieldsim_s": seconds,
        "ngsolve_s": times[best],
        "ngsolve_setting": best,
        "ngsolve_with_our_preconditioner_s": times[peer.OURS],
    }
    if rounds and order == 2:
        row["stock_s"], potential = timed(partial(stock, field))
        difference = np.abs(potential - field.potential).max()
        log(f"  stock scikit-fem: {row['stock_s']:.2f} s, differs by {difference:.1e} V")
        if difference > 1e-3:
            sys.exit("Stock scikit-fem and fieldsim do not agree.")
    return row, close


def error_of(profile: tuple[Floats, Floats]) -> float:
    x, strength = profile
    found = features((x - x[0]) / 10, strength)
    return max(abs(found[name] / value - 1) for name, value in REFERENCE.items())


def from_geometry(smoke: bool) -> dict[str, Any]:
    """Each side may pick its order and its cheapest mesh, and NGSolve its grading and preconditioner too."""

    def with_fieldsim(coarseness: float, order: int) -> tuple[Floats, Floats]:
        profile = ours(built(coarseness, order), order)[1]
        return profile.points_mm[:, 0], profile.magnitude_kv_cm

    # NGSolve is handed our sample points for nothing.
    field, profile = ours(built(SMOKE_SIZE if smoke else 1.0, 2), 2)
    x = profile.points_mm[:, 0]

    def with_ngsolve(scale: float, order: int, grading: float, setting: str) -> tuple[Floats, Floats] | None:
        mesh = peer.own_mesh(scale, order, grading)
        return None if mesh is None else (x, peer.solve(mesh, field.materials, x, HEIGHT, setting, 1e-5, order)[0])

    tolerance = 0.3 if smoke else 0.01
    log(f"From the geometry to a profile within {tolerance:.0%}")
    sizes = (SMOKE_SIZE, 2.0) if smoke else (2.0, 1.7, 1.5, 1.3, 1.15, 1.0, 0.85)
    ladders: dict[str, Ladder[tuple[Floats, Floats]]] = {
        f"order {order}": [(f"cell size {size}", partial(with_fieldsim, size, order)) for size in sizes]
        for order in ((2,) if smoke else (3, 2))
    }
    our_s, our_setting = quickest("fieldsim", ladders, error_of, tolerance)
    choices = list(product((3, 4, 2), (0.5, 0.7), ("bddc, vertex wirebasket", "multigrid")))
    series: dict[str, Ladder[tuple[Floats, Floats]]] = {
        f"order {order}, grading {grading}, {setting}": [
            (f"scale {scale}", partial(with_ngsolve, scale, order, grading, setting))
            for scale in (4, 2.8, 2, 1.4, 1, 0.7, 0.5)
        ]
        for order, grading, setting in (choices[-2:-1] if smoke else choices)
    }
    their_s, their_setting = quickest("NGSolve", series, error_of, tolerance)
    return {
        "fieldsim_s": our_s,
        "fieldsim_setting": our_setting,
        "ngsolve_s": their_s,
        "ngsolve_setting": their_setting,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="the smallest size alone")
    parser.add_argument("--smoke", action="store_true", help="tiny meshes, to see that this runs")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--threads", type=int, default=1, help="for all sides; fieldsim's solve uses one")
    parser.add_argument("--order", type=int, choices=SIZES, default=2, help="of both sides, on the same mesh")
    options, output = parser.parse_args(), own_output()
    ngsolve.SetNumThreads(options.threads)
    ngsolve.ngsglobals.msg_level = 0
    rows, settings = list[dict[str, Any]](), list(peer.BUILT_IN)
    sizes, rounds = ((SMOKE_SIZE,), 1) if options.smoke else (SIZES[options.order][: 1 if options.quick else 2], 5)
    with threadpool_limits(options.threads):
        for coarseness in sizes:
            row, settings = same_mesh(coarseness, options.order, settings, 0 if rows else rounds)
            rows.append(row)
        felt = None if options.quick else from_geometry(options.smoke)
    ratios = {
        "speedup_vs_ngsolve": min(row["ngsolve_s"] / row["fieldsim_s"] for row in rows),
        "speedup_vs_stock": rows[0]["stock_s"] / rows[0]["fieldsim_s"] if "stock_s" in rows[0] else None,
        **({"speedup_from_geometry": felt["ngsolve_s"] / felt["fieldsim_s"]} if felt else {}),
    }
    document = ratios | {"threads": options.threads, "order": options.order, "sizes": rows, "from_geometry": felt}
    print(json.dumps(document, indent=None if options.json else 1), file=output, flush=True)


if __name__ == "__main__":
    main()
