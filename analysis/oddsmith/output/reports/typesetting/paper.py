"""The printed page: its measures, and tables split to fit it. Lengths are in points."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from oddsmith.output.reports.document import Block, Panel
from oddsmith.text.spelling import unknown

MARGIN, GUTTER = 42.0, 16.0
_TEXT_WIDTH = {"a4": 595.28 - 2 * MARGIN, "letter": 612 - 2 * MARGIN}
_NARROWEST_LABELS = 24.0  # a short heading such as WM is wider than its count of letters says


def checked_paper(paper: str | None) -> str:
    if (paper or "a4").lower() not in _TEXT_WIDTH:
        raise unknown("paper", paper, _TEXT_WIDTH)
    return (paper or "a4").lower()


class Page:
    """Where a report goes: into a PDF, or onto a screen, from which it may be printed too."""

    def __init__(self, paper: str | None, ending: str) -> None:
        self.paper, self.on_screen = checked_paper(paper), ending != "pdf"
        self.width = _TEXT_WIDTH[self.paper]

    def rooms(self, row: Sequence[Block]) -> list[tuple[Block, float]]:
        """Blocks that stand side by side, each with the width that it gets."""
        room = self.width - GUTTER * (len(row) - 1)
        return [(block, room * block.width) for block in row]


@dataclass(frozen=True)
class Typeface:
    """What a character of a table takes, and what its cell needs besides."""

    character: float
    padding: float

    def width(self, text: str) -> float:
        return (len(text) - sum(map(text.count, ".,:' ")) / 2) * self.character + self.padding


def column_widths(panel: Panel, room: float, typeface: Typeface) -> list[float]:
    """What the row labels need, and then each column."""
    words = (word for heading in panel.header for word in heading.split())
    column = max([14, *map(typeface.width, itertools.chain(words, *panel.cells))])
    longest_label = max(typeface.width(text) + 2 for text in [*panel.labels, panel.corner])
    labels = min(max(_NARROWEST_LABELS, longest_label), room * 0.45)
    # A word of a group's heading must fit above the group's columns.
    spanned = [
        max(map(typeface.width, name.split() or [""])) / span
        for name, span in panel.groups
        for _ in range(span)
    ]
    return [labels, *(min(max(column, each), room - labels) for each in spanned or [0] * len(panel.header))]


def _cuts(panel: Panel, room: float, typeface: Typeface) -> Iterator[slice]:
    """Stretches of columns that fit, about equally long, and between groups where that can be."""
    labels, *widths = column_widths(panel, room, typeface)
    edges = set(itertools.accumulate(span for _, span in panel.groups))
    start = 0
    while start < len(widths):
        # For each place where the stretch might stop, how wide it would be.
        wide = dict(enumerate(itertools.accumulate(widths[start:]), start + 1))
        rest = wide[len(widths)]
        even = rest / math.ceil(rest / (room - labels) - 1e-9)
        fitting = [stop for stop in wide if stop == start + 1 or wide[stop] <= room - labels + 1e-6]
        between_groups = [stop for stop in fitting if stop in edges]
        stop = min(between_groups or fitting, key=lambda each: abs(wide[each] - even - 1))
        yield slice(start, stop)
        start = stop


def pieces(panel: Panel, room: float, typeface: Typeface) -> list[Panel]:
    """A table that is too wide, as several that fit. Each repeats the row labels."""
    owners = [(number, name) for number, (name, span) in enumerate(panel.groups) for _ in range(span)]
    return [
        replace(
            panel,
            header=panel.header[cut],
            cells=[row[cut] for row in panel.cells],
            shaded=[row[cut] for row in panel.shaded],
            groups=[(name, len(list(members))) for (_, name), members in itertools.groupby(owners[cut])],
        )
        for cut in _cuts(panel, room, typeface)
    ]
