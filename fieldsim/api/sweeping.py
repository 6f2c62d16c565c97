"""The `sweep` function, which runs a case for many values of its keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict, Unpack

from fieldsim import report, sweeps, training
from fieldsim.api.cases import CaseSource, load_case, place_of
from fieldsim.api.reporting import Reporting
from fieldsim.case.model import Case
from fieldsim.case.source import find_case, read_document
from fieldsim.errors import located
from fieldsim.files.tables import TableSource
from fieldsim.progress import Progress, silent
from fieldsim.sweeps.planning import checked, count_meshes, plan
from fieldsim.sweeps.points import Points, options_in, points_of
from fieldsim.sweeps.results_file import read_results
from fieldsim.sweeps.store import read_manifest
from fieldsim.sweeps.tables import SweepTables
from fieldsim.sweeps.workers import Workers
from predictor.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(SweepTables, Reporting):
    """The table of a sweep's results, with a row for each point."""

    def _page(self) -> "report.page.Page":
        return report.pages.sweep_page.sweep_page(self)

    def __repr__(self) -> str:
        return f"<Sweep {self.name}: {len(self.table)} points, {self.failed} failed, in {self.folder}>"


@dataclass(frozen=True)
class SweepPlan:
    """What a sweep would solve."""

    points: int
    meshes: int
    keys: list[str]
    labels: list[str]
    """The table's columns that are carried along, and not applied."""

    def __str__(self) -> str:
        points, meshes = "point" if self.points == 1 else "points", "mesh" if self.meshes == 1 else "meshes"
        return f"{self.points} {points} on {self.meshes} {meshes}"


class PointOptions(TypedDict, total=False):
    """The options that choose a sweep's points, apart from `vary`. Each is the command's option of the same name."""

    table: TableSource | None
    sheet: str | None
    ignore: Sequence[str] | None
    samples: int | None
    seeds: int | None


def plan_sweep(
    case: CaseSource = "standard",
    vary: Mapping[str, Any] | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    progress: Progress = silent,
    **options: Unpack[PointOptions],
) -> SweepPlan:
    """Check and count the points of a sweep without solving any."""
    base, points = _points(case, vary, changes, options, progress)
    with located(place_of(case)):
        meshes = count_meshes(checked(base, points.points(), points.place))
    return SweepPlan(len(points), meshes, points.keys, list(points.labels))


def sweep(
    case: CaseSource = "standard",
    vary: Mapping[str, Any] | None = None,
    *,
    changes: Mapping[str, Any] | None = None,
    model: Model | Path | str | None = None,
    out: Path | str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **options: Unpack[PointOptions],
) -> Sweep:
    """Run a case for many values of its keys, and write results.csv into `out`.

    `vary` gives each dotted key a list, or a range as in "log:1e-9:1e-4:20". `table` gives a point for each
    row of a file or a DataFrame. Finished points are kept in `out`, and the same call goes on from there.
    A point that fails becomes a row with its reason.
    """
    workers = Workers(jobs, scheduler)
    predictor = None if model is None else training.loading.case_model(model, progress)
    base, points = _points(case, vary, changes, options, progress)
    with located(place_of(case)):
        planned = plan(base, points.points(), points.place)
    folder = None if out is None else Path(out)
    if not (folder and folder.exists()):
        planned.begin()  # Gmsh meshes while the default model and the solver load.
    predictor = predictor or training.loading.case_model(None, progress)
    folder, table = sweeps.running.run_sweep(points, planned, predictor, folder, workers, progress)
    return Sweep(folder, base.name, points.keys, table)


def load_sweep(folder: Path | str) -> Sweep:
    """Open the results of an earlier sweep, without solving anything."""
    manifest = read_manifest(Path(folder))
    return Sweep(Path(folder), manifest["name"], manifest["keys"], read_results(Path(folder), manifest))


def _points(
    case: CaseSource,
    vary: Mapping[str, Any] | None,
    changes: Mapping[str, Any] | None,
    options: PointOptions,
    progress: Progress,
) -> tuple[Case, Points]:
    """Return the base case and its points. Without `vary` or `table`, the case file's [sweep] table gives them."""
    if unknown := set(options) - set(PointOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    base = load_case(case, changes)
    given: dict[str, Any] = {
        name: value for name, value in {"vary": vary or None, **options}.items() if value is not None
    }
    with located(place_of(case)):
        if isinstance(case, str | Path) and not {"vary", "table"} & set(given):
            given = options_in(read_document(find_case(case)).get("sweep", {}), Path(case).parent) | given
        points = points_of(**given)
    progress(f"checking {len(points):,} points")
    return base, points
