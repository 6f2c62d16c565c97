"""The `fieldsim` command: its subcommands, and how errors become exit statuses."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from fieldsim.cli import design, inspect, learn, predict, run, studies, sweep, weather
from fieldsim.cli.console import print_error
from fieldsim.versions import code_version
from geometries.meshing.resident import MESHER

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    run.run,
    design.design,
    weather.weather,
    inspect.inspect,
    sweep.sweep,
    learn.train,
    predict.predict,
    predict.suggest,
    learn.compare,
    studies.validate,
    studies.bench,
    run.init,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"fieldsim {code_version()}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Predict the voltage at which insulation discharges. Add --debug anywhere for tracebacks."""
    only_asks = "--help" in sys.argv or "--dry-run" in sys.argv
    if context.invoked_subcommand in ("run", "design", "weather", "sweep") and not only_asks:
        MESHER.start()  # Gmsh starts while the case is read and the libraries load.


def main() -> None:
    # Searching the libraries' objects for garbage would take half a second while they load, and as long at exit.
    gc.set_threshold(600_000)
    atexit.register(gc.freeze)
    # Idle BLAS threads otherwise spin for a tenth of a second after each call, on the core that Gmsh needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Redirected on Windows they are in cp1252, which has no γ or Ω.
            stream.reconfigure(errors="backslashreplace")
    arguments = [argument for argument in sys.argv[1:] if argument != "--debug"]
    try:
        app(arguments, prog_name="fieldsim")
    except Exception as error:
        if "--debug" in sys.argv:
            raise
        sys.exit(print_error(error))
