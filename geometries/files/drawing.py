"""A drawing: named outlines in the plane z = 0."""

from dataclasses import dataclass

from geometries.outline import XY, Outline

# Every copy of a repeated part counts.
MAX_PIECES = 300


@dataclass(frozen=True)
class Piece:
    """One area or line of a drawing. Pieces that share a name are told apart by numbers, as in "Foil 2"."""

    name: str
    outline: Outline
    is_unclosed: bool = False
    """Whether it is a line that was clearly meant to enclose an area. It can then only be ignored."""


@dataclass(frozen=True)
class Drawing:
    pieces: tuple[Piece, ...]
    """Later pieces lie on top of earlier ones."""
    centre_lines: tuple[tuple[XY, XY], ...] = ()
    """The ends of the lines that a drafting program marks as axes."""
    doubts: tuple[str, ...] = ()
    """Sentences on what a file holds that may be meant as a part, and was not read as one."""
