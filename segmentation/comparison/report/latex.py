"""Tables as LaTeX that fits an A4 page of the standard classes, and needs no package but booktabs.

A table that would be too wide is split by columns, and one that would be too long by rows. Widths are
estimated from the characters, in points, at the two font sizes that every table sets for itself.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import ceil

from segmentation.comparison.report.table import Column, Table
from segmentation.comparison.report.writers import printable

TEXT_WIDTH = 345
"""In points, for `article` at 10 pt on A4, which is the narrowest of the standard classes."""
COLUMN_GAP = 5
NAME_WIDTH = 72
WIDEST_NAME = 150
"""A column of names is `NAME_WIDTH` wide, and grows up to `WIDEST_NAME` where the numbers leave room."""
HEADING_WIDTH = 62
"""A long word in a heading widens a column of numbers up to this width, and is broken beyond it."""
LINES_A_TABLE = 36
FLOATS_A_BATCH = 10
"""A page break follows this many tables, since LaTeX fails if too many floats are waiting to be placed."""
LARGE, SMALL = 1.0, 0.86
"""The relative width of text in a cell's first line (9 pt) and in its other lines (7 pt)."""

Lines = list[str]

_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "#$%&_{}"},
        # At the start of a row, LaTeX would read these as options of the line break before them.
        **{special: f"{{{special}}}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "±": r"$\pm$",
        "–": "--",
    }
)


def to_latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    """Each table is a float of its own, and may be pasted alone, so each carries the notes."""
    floats = [each for table in tables for each in _floats(table, notes)]
    for place in range(FLOATS_A_BATCH, len(floats), FLOATS_A_BATCH):
        floats[place] = f"\\clearpage\n{floats[place]}"
    return "\n".join([r"% Needs \usepackage{booktabs}.", *floats])


def _floats(table: Table, notes: Sequence[str]) -> Iterator[str]:
    columns, rows = table.narrowed(lambda cell: cell.lines)
    widths = [_column_width(column, [row[place] for row in rows]) for place, column in enumerate(columns)]
    caption = " ".join([f"{table.title}.", table.legend, *notes])
    for places in _side_by_side(widths):
        part = [[row[place] for place in places] for row in rows]
        own = [widths[place] for place in places]
        spare = TEXT_WIDTH - sum(own) - COLUMN_GAP * (len(own) - 1)
        wanted = min(WIDEST_NAME, max((_width(row[0][0]) for row in part), default=0))
        own[0] = max(own[0], min(wanted, own[0] + spare))
        for batch in _batches(part, own):
            yield _float([columns[place] for place in places], own, batch, caption)
            caption = f"{table.title}, continued."


def _width(text: str) -> float:
    """The text's width in points, in 9 pt Computer Modern. The estimate errs on the wide side."""
    widths = {
        " .,:;'![]iljI-": 3.0,
        "frst()": 3.7,
        "0123456789aceoz*↑↓": 4.65,
        "bdghknpquvxy_": 5.15,
        "MW": 9.5,
    }
    return sum(next((each for kind, each in widths.items() if char in kind), 7.7) for char in text)


def _column_width(column: Column, cells: list[Lines]) -> float:
    if not column.numeric:
        return NAME_WIDTH
    lines = [(SMALL if place else LARGE) * _width(line) for cell in cells for place, line in enumerate(cell)]
    return max([*(min(HEADING_WIDTH, _width(word)) for word in _words(column.title)), *lines])


def _words(title: str) -> list[str]:
    """Split at spaces, but keep an arrow with the word before it."""
    return re.split(" (?![↑↓])", printable(title))


def _fold(title: str, width: float) -> Lines:
    """Lines that are no wider than the column. Only a word that is wider than it is broken."""
    lines: Lines = []
    for word in _words(title):
        pieces = [word] if _width(word) <= width else list(word)
        for place, piece in enumerate(pieces):
            if lines and _width(joined := lines[-1] + ("" if place else " ") + piece) <= width:
                lines[-1] = joined
            else:
                lines.append(piece)
    return lines


def _side_by_side(widths: list[float]) -> list[list[int]]:
    """The columns in as few even groups as fit the page. Each group repeats the first column."""
    rest = range(1, len(widths))
    for parts in range(1, len(rest)):
        size = ceil(len(rest) / parts)
        groups = [[0, *rest[start : start + size]] for start in range(0, len(rest), size)]
        if all(
            sum(widths[each] + COLUMN_GAP for each in group) - COLUMN_GAP <= TEXT_WIDTH for group in groups
        ):
            return groups
    return [[0, place] for place in rest] or [[0]]


def _batches(rows: list[list[Lines]], widths: list[float]) -> list[list[list[Lines]]]:
    batches: list[list[list[Lines]]] = [[]]
    used = 0
    for row in rows:
        wrapped = max(len(_fold(cell[0], width)) for cell, width in zip(row, widths, strict=True))
        height = max(map(len, row)) + wrapped - 1
        if used and used + height > LINES_A_TABLE:
            batches.append([])
            used = 0
        batches[-1].append(row)
        used += height
    return batches


def _float(columns: list[Column], widths: list[float], rows: list[list[Lines]], caption: str) -> str:
    sized = list(zip(columns, widths, strict=True))
    layout = "".join("r" if column.numeric else f"p{{{int(width)}pt}}" for column, width in sized)
    # Built from the bottom up, so that headings with different numbers of lines end on the same one.
    upwards = zip_longest(*(_fold(column.title, width)[::-1] for column, width in sized), fillvalue="")
    body: Lines = []
    for row in rows:
        lines = list(zip_longest(*row, fillvalue=""))
        body += [r"\addlinespace[3pt]"] if body and len(lines) > 2 else []
        body += [_line(sized, line, small=place > 0) for place, line in enumerate(lines)]
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            r"\begingroup\fontsize{9}{11}\selectfont\def\scriptsize{\fontsize{7}{8}\selectfont}",
            rf"\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}pt}}",
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
            r"\toprule",
            *(_line(sized, line, small=False) for line in reversed(list(upwards))),
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}\endgroup",
            rf"\caption{{{_breakable(caption, WIDEST_NAME)}}}",
            r"\end{table*}",
            "",
        ]
    )


def _line(columns: list[tuple[Column, float]], texts: Sequence[str], *, small: bool) -> str:
    cells = []
    for (column, width), text in zip(columns, texts, strict=True):
        cell = _escape(text) if column.numeric else _breakable(text, width)
        cell = rf"{{\scriptsize {cell}}}" if small and text else cell
        cells.append(rf"\raggedright {cell}" if text and not column.numeric else cell)
    return " & ".join(cells) + r" \\"


def _breakable(text: str, width: float) -> str:
    """A word that is wider than `width`, such as a file's name, may break anywhere."""
    words = printable(text).split(" ")
    return " ".join(
        r"\allowbreak{}".join(map(_escape, word)) if _width(word) > width else _escape(word) for word in words
    )


def _escape(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d+\.\d)", "$-$", printable(text).translate(_ESCAPES))
