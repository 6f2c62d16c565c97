"""A drawing: named outlines in the plane z = 0."""

from dataclasses import dataclass

from geometries.outline import XY, Outline

# Each copy of a repeated part counts towards this limit.
MAX_PIECES = 300


@dataclass(frozen=True)
class Piece:
    """One area or line of a drawing. Pieces that share a name are told apart by numbers, as in "Foil 2"."""

    name: str
    outline: Outline
    is_unclosed: bool = False
    """True for an open line that was clearly meant to enclose an area. Its only allowed role is "ignore"."""


@dataclass(frozen=True)
class Drawing:
    """The areas and lines of a section, with the centre lines and warnings of the file that they came from."""

    pieces: tuple[Piece, ...]
    """Later pieces lie on top of earlier ones."""
    centre_lines: tuple[tuple[XY, XY], ...] = ()
    """The ends of the lines that a drafting program marks as axes."""
    warnings: tuple[str, ...] = ()
    """Warnings about things in the file that may be meant as parts, but were not read as parts."""
