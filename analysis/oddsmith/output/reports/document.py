"""A report's finished text and figures, before they are set as PDF or HTML."""

import re
from dataclasses import dataclass, field
from typing import Any

from oddsmith.text import language


class Rounded(str):
    """A figure as the page prints it. On a screen the reader can ask for it in full."""

    in_full: str


def rounded(value: float, low: float, high: float, event: bool, shown: str, sign: bool = False) -> Rounded:
    """In full, an exact figure has four more digits, and a simulated one has its interval."""
    figure = Rounded(shown)
    figure.in_full = language.estimate(value, low, high, event, 2 if low < high else 4, sign)
    if low < high:
        figure.in_full += f" ({language.interval(low, high, event)})"
    return figure


@dataclass
class Panel:
    """A table of text. `groups` are headings that span columns, and `shaded` marks dead zones."""

    header: list[str]
    labels: list[str]
    cells: list[list[str]]
    corner: str = ""
    across: str = ""
    caption: str = ""
    groups: list[tuple[str, int]] = field(default_factory=list)
    shaded: list[list[bool]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.shaded = self.shaded or [[False] * len(self.header) for _ in self.labels]


@dataclass
class Ledger:
    """A table whose first columns are `words`. Each row may end in a bar, of a length from 0 to 1."""

    header: list[str]
    rows: list[list[str]]
    words: int
    bars: list[float] = field(default_factory=list)


@dataclass
class Slider:
    label: str
    values: list[str]
    start: int


@dataclass
class Block:
    """One section. `variants` holds the section at each position of the sliders, the last fastest."""

    title: str = ""
    paragraphs: list[str] = field(default_factory=list)
    lead: str = ""
    tiles: list[tuple[str, str]] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    ledger: Ledger | None = None
    svg: str = ""
    phone_svg: str = ""
    phone_width: float = 0.0  # in points
    remarks: list[tuple[str, str]] = field(default_factory=list)  # paragraphs that open in bold
    notes: list[str] = field(default_factory=list)
    width: float = 1.0
    small: bool = False  # one of many pictures, with a lesser heading
    leads_on: bool = False  # it stays on the page of what follows
    about: str = ""  # what its picture shows, if it has no title
    explained: tuple[str, ...] = ()  # readings that the footer need not repeat
    sliders: list[Slider] = field(default_factory=list)
    variants: list["Block"] = field(default_factory=list)
    readings: dict[str, Any] = field(default_factory=dict)
    assumptions: tuple[str, ...] = ()
    simulated: bool = False


@dataclass
class Part:
    """The sheet, or the report behind it. Each stands alone, with its own account of the numbers."""

    title: str
    subtitle: str
    blocks: list[Block]
    footer: list[str]
    is_sheet: bool
    edition: str = ""  # what it sets differently

    def rows(self) -> list[list[Block]]:
        """Narrow blocks that follow each other stand side by side."""
        rows: list[list[Block]] = []
        for block in self.blocks:
            if rows and sum(each.width for each in rows[-1]) + block.width <= 1.001:
                rows[-1].append(block)
            else:
                rows.append([block])
        return rows


def paragraphs_of(text: str) -> list[str]:
    return [" ".join(each.split()) for each in re.split(r"\n\s*\n", text) if each.strip()]


def first_paragraph(docstring: str | None) -> str:
    return next(iter(paragraphs_of(docstring or "")), "")
