"""Where commands print: results to standard output, progress and logs to standard error."""

import json
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from rich import box
from rich import progress as rich
from rich.console import Console
from rich.table import Table

from fieldsim.errors import FieldsimError, InputError
from fieldsim.progress import Progress

# Where standard error is a file, progress is logged this often.
LOG_EVERY_S = 10
# The flags that are not named as their argument is.
FLAGS = {"inputs": "input", "categories": "category", "changes": "set"}

# Markup is off so that users' names and headers are printed as they are.
out = Console(markup=False, highlight=False, emoji=False)
log = Console(markup=False, highlight=False, emoji=False, stderr=True)


def print_json(document: object) -> None:
    print(json.dumps(document, allow_nan=False), flush=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[_cell(value) for value in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    widths = [max(map(len, [*name.split(), *(row[at] for row in cells)]), default=0) for at, name in enumerate(header)]
    room = out.width - sum(widths) - 2 * len(header)
    # Headers break into lines only as far as the window asks for it, the longest first.
    for at in sorted(range(len(header)), key=lambda at: len(header[at]) - widths[at]):
        more = max(min(len(header[at]) - widths[at], room), 0)
        widths[at], room = widths[at] + more, room - more
    for name, width in zip(header, widths, strict=True):
        table.add_column(name, min_width=width, max_width=width or None)
    for row in cells:
        table.add_row(*row)
    out.print(title, style="bold", soft_wrap=True)
    # A table keeps its cells whole, even if a narrow window then wraps its lines.
    out.print(table, crop=False)


def _cell(value: object) -> str:
    if value is None or value != value:  # NaN
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value + 0.0:.4g}" if isinstance(value, float) else str(value)


@contextmanager
def progress_bar(subject: str = "") -> Iterator[Progress]:
    """Show progress in one line on standard error, with a bar and the time left where the amount of work is known."""
    columns = (
        rich.SpinnerColumn(),
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(),
    )
    # Results are printed only after the bar is gone, so nothing needs redirecting.
    with rich.Progress(
        *columns, console=log, transient=True, disable=not log.is_terminal, speed_estimate_period=600
    ) as bar:
        tasks: dict[str, rich.TaskID] = {}
        logged = time.monotonic()

        def report(step: str, done: int = 0, total: int | None = None) -> None:
            nonlocal logged
            text = f"{subject}: {step}" if subject else step
            if step not in tasks:
                if tasks:
                    bar.remove_task(tasks.popitem()[1])
                tasks[step] = bar.add_task(text, total=total, completed=done)
            bar.update(tasks[step], completed=done, total=total)
            if not log.is_terminal and time.monotonic() > logged + LOG_EVERY_S:
                left = bar.tasks[0].time_remaining
                amount = f", {done:,} of {total:,}" if total else ""
                log.print(text + amount + (f", {timedelta(seconds=left)} left" if left else ""), soft_wrap=True)
                logged = time.monotonic()

        yield report


def with_flags(message: str) -> str:
    """Return the message with each argument's name, such as `sheet=` or `peak=True`, written as the command's flag."""
    return re.sub(
        r"`([a-z_0-9]+)=(?:True)?`", lambda match: f"--{FLAGS.get(match[1], match[1])}".replace("_", "-"), message
    )


def print_error(error: BaseException) -> int:
    """Print the error, and return the exit status: 2 for bad input, and 1 for anything else."""
    expected = isinstance(error, FieldsimError | OSError)
    message = with_flags(str(error)) if expected else f"{error!r} (--debug shows where)"
    log.print(f"Error: {message}", soft_wrap=True)
    return 2 if isinstance(error, InputError) else 1
