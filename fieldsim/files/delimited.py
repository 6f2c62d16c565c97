"""Reading the rows of a text file whose columns are separated by a character or by blanks."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from statistics import multimode

from fieldsim.errors import InputError
from fieldsim.files.grid import Grid, Limits, non_empty_rows
from fieldsim.files.names import are_units
from fieldsim.files.numbers import readings
from geometries.text import decoded

BLANKS = " "
_SAMPLE_LINES = 200
_COMMENT = re.compile(r"\s*(#+|%+|//)\s*(columns?:\s*)?", re.IGNORECASE)
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_+|:,;\s]+")
# A unit in brackets belongs to the name before it, and so do parameters as COMSOL writes them: @ 1: gap=10 mm, r=2.
_UNIT = r" [(\[][^()\[\]]*[)\]]"
_PARAMETER = r"[^\s=]+=[^\s,]+(?: [^\W\d]{1,3}(?=[,\s]|$)(?! [(@]))?"
_WORD = re.compile(rf'"([^"]*)"|([^ \t\r\n]+(?:{_UNIT})*(?: @ (?:\d+: )?{_PARAMETER}(?:, {_PARAMETER})*)?)')


def read_delimited(path: Path, limits: Limits) -> Grid:
    content = path.read_bytes()
    # Counting the lines that hold a word or a number takes a moment, so a long file is refused before it is parsed.
    limits.check(str(path), sum(1 for _ in islice(re.finditer(rb"\w[^\r\n]*", content), limits.rows + 2)) - 1)
    not_text = InputError(f'{path} is not text in a known encoding. Save it as "CSV UTF-8" or .xlsx.')
    try:
        text = decoded(content)
    except UnicodeDecodeError as error:
        raise not_text from error
    if "\0" in text:
        raise not_text
    lines = _without_decoration(io.StringIO(text, newline=None).readlines())
    sample = list(islice((line for line in lines if not _COMMENT.match(line)), _SAMPLE_LINES))
    sample = sample or lines[:_SAMPLE_LINES]
    try:
        delimiter = _delimiter(sample)
        if delimiter == BLANKS:
            return Grid(
                str(path),
                non_empty_rows(str(path), _blank_separated_rows(path, lines, list(map(_words, sample))), limits),
                BLANKS,
            )
        rows = non_empty_rows(str(path), _records(lines, delimiter), limits)
    except csv.Error as error:
        raise InputError(f"{path} is not a table: {error}. Look for an unclosed quotation mark.") from error
    last = max(rows, default=0)
    # An unclosed quote swallows every row below it into one cell.
    if rows and "\n" in str(rows[last][-1]) and text.count('"') % 2:
        raise InputError(f"{path}, row {last}: a quotation mark is opened and never closed.")
    return Grid(str(path), rows, delimiter)


def _without_decoration(lines: list[str]) -> list[str]:
    """Return the lines with rules such as ---- emptied, and the % or // of an opening comment block turned into #.

    A single line that starts with % is left alone, since that may be a column's name.
    """
    lines = ["\n" if _RULE.fullmatch(line) else line for line in lines]
    opening = list(takewhile(lambda line: _COMMENT.match(line) or not line.strip(), lines))
    if sum(line.lstrip().startswith(("%", "//")) for line in opening) > 1:
        lines[: len(opening)] = (re.sub(r"^\s*(%+|//)", "#", line) for line in opening)
    return lines


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that gives the most regular rows. csv.Sniffer is misled by titles and decimal commas."""
    # The comma is last so that it loses ties.
    best = max("\t;|,", key=lambda delimiter: _usual_width(_records(lines, delimiter))[1])
    records, words = list(_records(lines, best)), list(map(_words, lines))
    as_regular = _usual_width(words)[1] >= max(_usual_width(records)[1], len([row for row in words if row]) / 2)
    # Blanks before units and in remarks can look regular too, but then the true delimiter is left inside the words.
    within_words = re.compile(rf"[^\d\s]{re.escape(best)}\S|\S{re.escape(best)}[^\d\s]")
    is_split = sum(bool(within_words.search(line)) for line in lines) > len(lines) / 2
    return BLANKS if as_regular and not is_split and _share_of_numbers(words) > _share_of_numbers(records) else best


def _records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _words(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _WORD.findall(line)]


def _usual_width(records: Iterable[list[str]]) -> tuple[int, int]:
    """Return the most common number of cells in rows of several cells, and how many rows have that number."""
    widths = Counter(len(record) for record in records if len(record) > 1)
    return max(widths.items(), key=lambda item: item[1], default=(1, 0))


def _share_of_numbers(records: list[list[str]]) -> float:
    cells = [cell for record in records for cell in map(str.strip, record) if cell]
    return _count_numbers(cells) / max(len(cells), 1)


def _blank_separated_rows(path: Path, lines: list[str], sample: list[list[str]]) -> Iterator[list[str]]:
    """Yield the cells of each blank-separated line. Titles give no cells, and comments above the data keep a #."""
    width = _usual_width(sample)[0]
    numbers = max(multimode(filter(None, map(_count_numbers, sample))), default=1)
    rows = [_cells(line, width) for line in lines]
    plain = [at for at, cells in enumerate(rows) if cells and not _COMMENT.match(lines[at])]
    full = (at for at in plain if len(rows[at]) == width and _count_numbers(rows[at]) >= numbers)
    data = next(full, len(rows))
    headers = [at for at in plain if at < data and len(rows[at]) == width and not _count_numbers(rows[at])]
    start = max(headers, key=lambda at: (not are_units(rows[at]), at), default=0)
    for at, cells in enumerate(rows):
        if _COMMENT.match(lines[at]):
            yield [f"# {cells[0]}", *cells[1:]] if len(cells) == width and at < data else []
        elif at >= start and cells and len(cells) != width:
            raise InputError(
                f"{path}, row {at + 1} has {len(cells)} cells, and the others {width}. Between blanks it is not clear "
                "which is which: fill each gap with NaN, quote text that has blanks, and put # before a remark."
            )
        else:
            yield cells if at >= start else []


def _cells(line: str, width: int) -> list[str]:
    comment = _COMMENT.match(line)
    text = (line[comment.end() :] if comment else re.sub(r"\s#\s.*", "", line)).strip()
    # Names with blanks in them are set apart by wider gaps.
    words, spaced = _words(text), re.split(r"[ \t]{2,}|\t", text)
    return spaced if len(words) != width == len(spaced) else words


def _count_numbers(cells: list[str]) -> int:
    return sum(bool(readings(cell)) for cell in cells)
