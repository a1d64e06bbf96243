"""Tables as LaTeX that fits an A4 page of the standard classes, and needs no package but booktabs.

A table that would be too wide is split by columns, and one that would be too long by rows. Widths are
estimated from the characters, in points, at the two font sizes that every table sets for itself.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from math import ceil
from textwrap import wrap

from segmentation.comparison.report.table import Column, Table
from segmentation.comparison.report.writers import printable

TEXT_WIDTH = 345
"""That of `article` at 10 pt on A4, the narrowest of the standard classes."""
COLUMN_GAP = 5
NAME_WIDTH = 72
NUMBER_WIDTH = 46
"""What a heading may take above a column of narrower numbers."""
LONGEST_WORD = 14
LINES_A_TABLE = 32
FLOATS_A_BATCH = 10
"""LaTeX gives up if too many floats are waiting for their pages."""
LARGE, SMALL = 1.0, 0.86
"""Widths in the 9 pt of a cell's first line, and in the 7 pt of its others."""

Lines = list[str]

_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "#$%&_{}"},
        # After a line break, these would be read as its options.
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
        headings = [_fold(columns[place].title, widths[place]) for place in places]
        for batch in _batches([[row[place] for place in places] for row in rows]):
            yield _float([columns[place] for place in places], headings, batch, caption)
            caption = f"{table.title}, continued."


def _width(text: str) -> float:
    """At 9 pt in Computer Modern, and never far below the truth."""
    widths = {" .,:;'![]iljI": 2.9, "frst()": 3.7, "0123456789aceoz*": 4.65, "bdghknpquvxy_": 5.15}
    return sum(next((each for kind, each in widths.items() if char in kind), 7.7) for char in text)


def _column_width(column: Column, cells: list[Lines]) -> float:
    if not column.numeric:
        return NAME_WIDTH
    lines = [(SMALL if place else LARGE) * _width(line) for cell in cells for place, line in enumerate(cell)]
    return max([min(NUMBER_WIDTH, _width(column.title)), *lines])


def _fold(title: str, width: float) -> Lines:
    """The fewest lines that are no wider than the column."""
    options = (wrap(printable(title), letters) for letters in range(max(len(title), 1), 0, -1))
    return next((lines for lines in options if all(_width(line) <= width for line in lines)), [title])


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


def _batches(rows: list[list[Lines]]) -> list[list[list[Lines]]]:
    batches: list[list[list[Lines]]] = [[]]
    used = 0
    for row in rows:
        # A name wraps within its column.
        wrapped = max(ceil(_width(cell[0]) / (0.8 * NAME_WIDTH)) for cell in row[:2])
        height = max(map(len, row)) + max(wrapped - 1, 0)
        if used and used + height > LINES_A_TABLE:
            batches.append([])
            used = 0
        batches[-1].append(row)
        used += height
    return batches


def _float(columns: list[Column], headings: list[Lines], rows: list[list[Lines]], caption: str) -> str:
    layout = "".join("r" if column.numeric else f"p{{{NAME_WIDTH}pt}}" for column in columns)
    # Headings of different depths end on the same line.
    heading_lines = list(zip_longest(*(lines[::-1] for lines in headings), fillvalue=""))[::-1]
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering",
            r"\begingroup\fontsize{9}{11}\selectfont\def\scriptsize{\fontsize{7}{8}\selectfont}",
            rf"\setlength{{\tabcolsep}}{{{COLUMN_GAP / 2}pt}}",
            rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}",
            r"\toprule",
            *(_line(columns, line, small=False) for line in heading_lines),
            r"\midrule",
            *(
                _line(columns, line, small=place > 0)
                for row in rows
                for place, line in enumerate(zip_longest(*row, fillvalue=""))
            ),
            r"\bottomrule",
            r"\end{tabular}\endgroup",
            rf"\caption{{{_breakable(caption, 2 * LONGEST_WORD)}}}",
            r"\end{table*}",
            "",
        ]
    )


def _line(columns: list[Column], texts: Sequence[str], *, small: bool) -> str:
    cells = []
    for column, text in zip(columns, texts, strict=True):
        cell = _escape(text) if column.numeric else _breakable(text, LONGEST_WORD)
        cell = rf"{{\scriptsize {cell}}}" if small and text else cell
        cells.append(rf"\raggedright {cell}" if text and not column.numeric else cell)
    return " & ".join(cells) + r" \\"


def _breakable(text: str, longest: int) -> str:
    """A word of more than `longest` characters, such as a file's name, may break anywhere."""
    words = printable(text).split(" ")
    return " ".join(
        r"\allowbreak{}".join(map(_escape, word)) if len(word) > longest else _escape(word) for word in words
    )


def _escape(text: str) -> str:
    return re.sub(r"(?<![\w-])-(?=\d+\.\d)", "$-$", printable(text).translate(_ESCAPES))
