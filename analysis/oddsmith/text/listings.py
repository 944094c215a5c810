"""A finished table of text, and how it looks in a terminal, in Jupyter and in Markdown."""

import html
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from oddsmith.text.language import speaking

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


def _drawn(cell: Cell, bar_width: int) -> str:
    return cell.drawn(bar_width) if isinstance(cell, Bar) else printable(cell)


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

    _lang: str | None = None  # that of its own texts, if it has some that are already worded

    def _listings(self) -> Sequence["Listing"]:
        raise NotImplementedError

    def _document(self) -> Mapping[str, Any]:
        raise NotImplementedError

    def _notes(self) -> Sequence[str]:
        return []

    def __repr__(self) -> str:
        return "\n\n".join(each.text() for each in listings_of(self))

    def _repr_html_(self) -> str:
        return "".join(each.html() for each in listings_of(self))


def listings_of(shown: Shown) -> Sequence["Listing"]:
    with speaking(shown._lang):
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
        parts = [
            wrapped(self.title),
            *(self._text_blocks() if self.rows else ()),
            *(wrapped(each, hanging="   ") for each in self.paragraphs),
            "\n".join(wrapped(note, hanging="  ") for note in self.notes),
        ]
        return "\n\n".join(part for part in parts if part)

    def _is_left(self, column: int) -> bool:
        return column < self.labels or isinstance(self.rows[0][column], Bar)

    def _text_blocks(self) -> Iterator[str]:
        """The table, cut into blocks of columns that fit the terminal."""
        rows = [self.header, *self.rows] if any(self.header) else self.rows
        columns = range(len(self.header))
        widths = [max(len(_drawn(row[column], 0)) for row in rows) for column in columns]
        gap = 2 if sum(widths) + 2 * len(widths) - 2 <= WIDTH else 1
        bars = [column for column in columns if isinstance(self.rows[0][column], Bar)]
        spare = WIDTH - sum(widths[column] + gap for column in columns if column not in bars)
        for column in bars:
            widths[column] = max(4, min(30, spare // len(bars) - gap))
        repeated = list(range(max(self.labels, 1)))
        blocks = [list(repeated)]
        for column in columns[len(repeated) :]:
            is_full = sum(widths[each] + gap for each in blocks[-1]) + widths[column] > WIDTH
            if is_full and blocks[-1] != repeated:
                blocks.append(list(repeated))
            blocks[-1].append(column)

        def padded(row: Sequence[Cell], column: int) -> str:
            text = _drawn(row[column], widths[column])
            return text.ljust(widths[column]) if self._is_left(column) else text.rjust(widths[column])

        for block in blocks:
            yield "\n".join((" " * gap).join(padded(row, each) for each in block).rstrip() for row in rows)

    def markdown(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            texts = (cell.drawn(12) if isinstance(cell, Bar) else markdown_text(cell) for cell in cells)
            return f"| {' | '.join(texts)} |"

        parts = [f"**{markdown_text(self.title)}**"] if self.title else []
        if self.rows:
            rule = f"|{'|'.join(':--' if self._is_left(c) else '--:' for c in range(len(self.rows[0])))}|"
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
