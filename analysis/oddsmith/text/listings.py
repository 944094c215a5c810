"""A finished table of text, and how it looks in a terminal, in Jupyter and in Markdown."""

import html
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

WIDTH = 80
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True)
class Bar:
    share: float

    def drawn(self, width: int) -> str:
        whole, eighths = divmod(round(self.share * width * 8), 8)
        return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()


Cell: TypeAlias = str | Bar


def printable(text: str) -> str:
    """Users' text on one line, without characters that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def wrapped(text: str, indent: str = "", hanging: str | None = None) -> str:
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=indent if hanging is None else hanging,
        break_on_hyphens=False,
    )


def markdown_text(text: str) -> str:
    """`text` with everything that Markdown would act on escaped."""
    text = re.sub(r"[\\`*\[\]|#$~&]|<(?![\d= ])|(?<!\w)_|_(?!\w)", r"\\\g<0>", printable(text))
    return re.sub(r"^([->+])(?!\d)|^(\d+)([.)] )", lambda m: f"\\{m[1]}" if m[1] else f"{m[2]}\\{m[3]}", text)


class Shown:
    """A result that shows itself in a terminal and in Jupyter.

    Its forms have an underscore to stay out of users' sight. Other packages use the functions below.
    """

    def _listings(self) -> Sequence["Listing"]:
        raise NotImplementedError

    def _document(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def _notes(self) -> Sequence[str]:
        return []

    def __repr__(self) -> str:
        return "\n\n".join(each.text() for each in self._listings())

    def _repr_html_(self) -> str:
        return "".join(each.html() for each in self._listings())


def listings_of(shown: Shown) -> Sequence["Listing"]:
    return shown._listings()


def document_of(shown: Shown) -> Mapping[str, Any]:
    """What its JSON holds."""
    return shown._document()


def notes_for(shown: Shown) -> Sequence[str]:
    """How its numbers were obtained, to go with an export."""
    return shown._notes()


@dataclass(frozen=True)
class Listing:
    """The first `labels` columns name the rows; the others are figures, aligned to the right."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    labels: int = 1
    paragraphs: Sequence[str] = ()

    def text(self) -> str:
        table = "\n\n".join("\n".join(lines) for lines in self._text_blocks()) if self.rows else ""
        paragraphs = (wrapped(each, hanging="   ") for each in self.paragraphs)
        parts = [
            wrapped(self.title),
            table,
            *paragraphs,
            "\n".join(wrapped(note, hanging="  ") for note in self.notes),
        ]
        return "\n\n".join(part for part in parts if part)

    def _text_blocks(self) -> Iterator[list[str]]:
        """The table, cut into blocks of columns that fit the terminal."""
        lines = [
            [printable(cell) if isinstance(cell, str) else cell for cell in row] for row in self._lines()
        ]
        columns = range(len(self.header))
        widths = [max(len(cell) if isinstance(cell := row[c], str) else 0 for row in lines) for c in columns]
        bars = [c for c in columns if isinstance(self.rows[0][c], Bar)]
        gap = 2 if sum(widths) + 2 * len(widths) - 2 <= WIDTH else 1
        for place in bars:
            widths[place] = max(4, min(30, (WIDTH - sum(widths[c] + gap for c in columns if c not in bars))
                                       // len(bars) - gap))  # fmt: skip
        fixed = list(range(max(self.labels, 1)))
        blocks = [list(fixed)]
        for place in columns[len(fixed) :]:
            full = sum(widths[c] + gap for c in blocks[-1]) + widths[place] > WIDTH
            if full and len(blocks[-1]) > len(fixed):
                blocks.append(list(fixed))
            blocks[-1].append(place)

        def padded(cell: Cell, place: int) -> str:
            text = cell.drawn(widths[place]) if isinstance(cell, Bar) else cell
            return (
                text.ljust(widths[place])
                if place < self.labels or place in bars
                else text.rjust(widths[place])
            )

        for block in blocks:
            yield [(" " * gap).join(padded(row[c], c) for c in block).rstrip() for row in lines]

    def _lines(self) -> list[Sequence[Cell]]:
        return [self.header, *self.rows] if any(self.header) else list(self.rows)

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            texts = (cell.drawn(12) if isinstance(cell, Bar) else markdown_text(cell) for cell in cells)
            return f"| {' | '.join(texts)} |"

        parts = [f"**{markdown_text(self.title)}**"] if self.title else []
        if self.rows:
            left = [place < self.labels or isinstance(cell, Bar) for place, cell in enumerate(self.rows[0])]
            rule = f"|{'|'.join(':--' if each else '--:' for each in left)}|"
            parts.append("\n".join([line(self.header), rule, *map(line, self.rows)]))
        return "\n\n".join([*parts, *map(markdown_text, (*self.paragraphs, *self.notes))])

    def html(self) -> str:
        def cell(content: Cell, place: int, tag: str) -> str:
            if isinstance(content, Bar):
                bar = f'<div style="background:#0072b2;height:.8em;width:{content.share:.1%}"></div>'
                return f'<td style="min-width:9em">{bar}</td>'
            side = "left" if place < self.labels else "right"
            return f'<{tag} style="text-align:{side}">{html.escape(content)}</{tag}>'

        def line(cells: Sequence[Cell], tag: str) -> str:
            return f"<tr>{''.join(cell(content, place, tag) for place, content in enumerate(cells))}</tr>"

        head = f"<thead>{line(self.header, 'th')}</thead>" if any(self.header) else ""
        body = "".join(line(row, "td") for row in self.rows)
        title = f"<p><b>{html.escape(self.title)}</b></p>" if self.title else ""
        notes = "<br>".join(map(html.escape, self.notes))
        table = f"<table>{head}<tbody>{body}</tbody></table>" if self.rows else ""
        table += "".join(f"<p>{html.escape(each)}</p>" for each in self.paragraphs)
        # The classes keep Jupyter from reading a user's dollar signs as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}<p><small>{notes}</small></p></div>'
