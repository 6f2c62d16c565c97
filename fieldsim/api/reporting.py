"""What every result can do: show itself, and write its report and its figures."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from fieldsim import report

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reporting(ABC):
    @abstractmethod
    def _page(self) -> report.page.Page: ...

    def figures(self) -> dict[str, Figure]:
        """Return the report's figures by name. Each call draws new ones, which are not registered with pyplot."""
        return self._page().figures

    def save_figures(
        self, folder: Path | str, formats: Sequence[Literal["png", "svg"]] = ("png", "svg"), dpi: int = 300
    ) -> list[Path]:
        """Write each figure into the folder, 183 mm wide. Returns the files."""
        return report.figures.canvas.write_figures(Path(folder), self.figures(), formats, dpi)

    def save_report(self, path: Path | str) -> None:
        """Write one HTML file that opens offline. It replaces an earlier report of its kind, and nothing else."""
        report.pages.document.write_page(Path(path), self._page())

    def _repr_html_(self) -> str:
        return report.pages.document.fragment(self._page())
