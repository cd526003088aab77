"""What every study returns."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from stratfed.report.folder import ResultFolder

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class Result(ABC):
    """A study's result, as a table, a picture, a folder or JSON."""

    command: ClassVar[str]
    """The command that writes the same folder."""

    @abstractmethod
    def to_frame(self) -> "DataFrame":
        """Its main table. Costs are money per day, and other units are in the columns' names."""

    @abstractmethod
    def plot(self) -> "Figure":
        """Its main picture, as a Matplotlib figure."""

    @abstractmethod
    def as_json(self) -> dict[str, Any]:
        """What `--json` prints, and result.json holds."""

    @abstractmethod
    def write(self, folder: ResultFolder) -> list[str]:
        """Fill and finish an open result folder. Returns the summary's lines."""

    def save(self, folder: str | Path) -> Path:
        """Write what the command writes, report.html included. No result is ever overwritten."""
        with ResultFolder(folder, self.command) as opened:
            self.write(opened)
        return opened.path

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: see .to_frame(), .plot() and .save(folder)>"
