"""The records of a STEP file, as far as they tell which shapes belong to which product."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

STRING = r"'[^']*(?:''[^']*)*'"
_STRING_OR_COMMENT = re.compile(rf"({STRING})|/\*.*?\*/", re.DOTALL)
_RECORD = re.compile(rf"#(\d+)\s*=\s*(\w*)\s*(\([^';]*(?:{STRING}[^';]*)*);")


@dataclass
class Record:
    kind: str
    """The entity type. It is empty for a complex record, which has several types."""
    arguments: str
    """The text of the arguments, with the enclosing brackets."""

    @property
    def links(self) -> list[int]:
        """The numbers of the records that this one refers to."""
        return [int(number) for number in re.findall(r"#(\d+)", re.sub(STRING, "", self.arguments))]

    @property
    def strings(self) -> list[str]:
        """The string arguments as they are written, without their quotes."""
        return [string[1:-1] for string in re.findall(STRING, self.arguments)]


class Records(dict[int, Record]):
    """The records of a STEP file by their numbers. Each character of their text stands for one byte of the file."""

    def __init__(self, step: bytes) -> None:
        text = re.sub(r"[\r\n]", "", _STRING_OR_COMMENT.sub(r"\1", step.decode("latin-1")))
        super().__init__((int(number), Record(kind, rest)) for number, kind, rest in _RECORD.findall(text))
        self._header = text[: text.find("#", text.rfind("FILE_SCHEMA"))]
        self._last = max(self, default=0)

    def add(self, kind: str, arguments: str) -> str:
        """Add a record, and return the reference to it, such as "#12"."""
        self._last += 1
        self[self._last] = Record(kind, f"({arguments})")
        return f"#{self._last}"

    def of_kind(self, *kinds: str) -> list[Record]:
        return [record for record in self.values() if record.kind in kinds]

    def products(self) -> Iterator[tuple[int, list[int]]]:
        """Yield the definition of each product with its shape representations, of which the first is the main one."""
        related = defaultdict(list)
        for first, second in (record.links[-2:] for record in self.of_kind("SHAPE_REPRESENTATION_RELATIONSHIP")):
            related[first].append(second)
            related[second].append(first)
        for record in self.of_kind("SHAPE_DEFINITION_REPRESENTATION"):
            holder, shape = record.links
            definition = self[holder].links[-1]
            if self[definition].kind.startswith("PRODUCT_DEFINITION"):
                yield definition, [shape, *related[shape]]

    def text(self) -> str:
        records = "".join(f"#{number}={record.kind}{record.arguments};\n" for number, record in self.items())
        return f"{self._header}\n{records}ENDSEC;\nEND-ISO-10303-21;\n"
