"""A table that knows nothing of the format that it will be written in."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from segmentation.comparison.measures import Json

UNDEFINED = "–"


def number(value: float, digits: int = 3, sign: str = "") -> str:
    return f"{value:{sign}z.{digits}f}"


@dataclass(frozen=True)
class Cell:
    value: str | int | float | None
    interval: list[float] | None = None
    digits: int = 3
    rank: int | None = None
    remarks: tuple[str, ...] = ()
    """Further lines, for people."""
    verdict: str = ""
    """A last line, which says how the value stands to chance."""
    clear: Literal["better", "worse", ""] = ""
    details: dict[str, Any] = field(default_factory=dict)
    """Further columns, for programs."""

    @property
    def text(self) -> str:
        if self.value is None:
            return UNDEFINED
        return number(self.value, self.digits) if isinstance(self.value, float) else str(self.value)

    @property
    def bounds(self) -> str:
        return f"[{', '.join(number(end, self.digits) for end in self.interval)}]" if self.interval else ""

    @property
    def headline(self) -> str:
        return f"#{self.rank} {self.text}" if self.rank else self.text

    @property
    def lines(self) -> list[str]:
        return [self.headline, *filter(None, [self.bounds, *self.remarks, self.verdict])]


def ends(interval: list[float] | None, prefix: str = "") -> dict[str, float | None]:
    return dict(zip((f"{prefix}low", f"{prefix}high"), interval or (None, None), strict=True))


def figure_cell(figure: Json, digits: int = 3, remarks: tuple[str, ...] = ()) -> Cell:
    """A study-level figure, as `measures.summarise` gives it."""
    details = {**ends(figure["interval"]), "dialogues": figure["dialogues"]}
    return Cell(figure["value"], figure["interval"], digits, remarks=remarks, details=details)


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    numeric: bool = True
    aside: str = ""
    """Where width is short, the column goes under the row's name, in this pattern."""


@dataclass(frozen=True)
class Table:
    title: str
    legend: str
    columns: list[Column]
    rows: list[list[Cell]]
    settings: dict[str, Any] = field(default_factory=dict)
    """What the title and legend say, as columns for a format that has neither."""

    @property
    def titled_rows(self) -> list[list[tuple[str, Cell]]]:
        """Each cell with its column's title, for a narrow screen that shows no header row."""
        titles = [column.title for column in self.columns]
        return [list(zip(titles, row, strict=True)) for row in self.rows]

    def narrowed(self, lines: Callable[[Cell], list[str]]) -> tuple[list[Column], list[list[list[str]]]]:
        """The columns that remain once asides go under each row's name, and the `lines` of their cells."""
        rows = []
        for row in self.rows:
            pairs = list(zip(self.columns, row, strict=True))
            rows.append([lines(cell) for column, cell in pairs if not column.aside])
            rows[-1][0] += [
                column.aside.format(cell.text) for column, cell in pairs if column.aside and cell.text
            ]
        return [column for column in self.columns if not column.aside], rows


def finish(tables: dict[str, Table], result: Json, settings: tuple[str, ...]) -> dict[str, Table]:
    """Drop the empty tables, and give the others what their numbers rest on."""
    basis = {key: result[key] for key in settings} | {
        "crowd_responses": result["responses"],
        "crowd_fewest_viewers": result["crowd"] and result["crowd"]["fewest_viewers"],
    }
    return {name: replace(table, settings=basis) for name, table in tables.items() if table.rows}
