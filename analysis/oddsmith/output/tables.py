"""Tables for people: in the terminal, in Jupyter and in Markdown."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddsmith.engine.chance.outcomes import ROUNDING, VALUE
from oddsmith.output.pivots import MEASURE, Pivot, axis_title, chosen_axes, label, pivots, unit
from oddsmith.sweeps import reading
from oddsmith.sweeps.grid import RESULT_COLUMNS
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown

if TYPE_CHECKING:
    import pandas as pd


class Table(Shown):
    """Shows itself when printed, and in Jupyter."""

    def __init__(self, listings: Sequence[Listing]) -> None:
        self._parts = listings

    def _listings(self) -> Sequence[Listing]:
        return self._parts

    def to_markdown(self) -> str:
        return "\n\n".join(each.markdown() for each in self._parts)


def table(
    frame: "pd.DataFrame",
    measure: str | Sequence[str] | None = None,
    *,
    rows: str | None = None,
    columns: str | None = None,
    lang: str | None = None,
) -> Table:
    """A sweep as a pivoted table, with its readings and method. A ranking is taken, too."""
    with language.speaking(lang):
        if "also_moves" in getattr(frame, "columns", ()):
            from oddsmith.output.change_lists import changes_listing  # it brings the fight engine along

            return Table([changes_listing(frame, notes_of(frame))])
        if "largest_change" in getattr(frame, "columns", ()):
            return Table([ranking_listing(frame)])
        return Table(sweep_listings(frame, [measure] if isinstance(measure, str) else measure, rows, columns))


def notes_of(frame: "pd.DataFrame") -> list[str]:
    """How a table's numbers were obtained, if it can tell."""
    if set(RESULT_COLUMNS) <= set(frame.columns) and frame.columns.is_unique and len(frame):
        return [reading.heading(frame), *reading.notes(frame)]
    if "largest_change" in frame.columns and "notes" not in frame.attrs:
        return [say("The method and the other readings are unknown: pandas drops attrs in merge and concat.")]
    return list(frame.attrs.get("notes", {}).get(language.current(), []))


def sweep_listings(
    frame: "pd.DataFrame",
    measures: Sequence[str] | None = None,
    rows: str | None = None,
    columns: str | None = None,
) -> list[Listing]:
    rows, columns = chosen_axes(frame, rows, columns)
    for name in measures or ():
        reading.one_measure(frame, name)
    everything = reading.measures(frame)
    measures = measures or (everything if MEASURE in (rows, columns) else everything[:1])
    shown = frame[frame[MEASURE].isin(measures)]
    mixed = shown["method"].nunique() > 1
    listings = [_listing(each, mixed) for each in pivots(frame, rows, columns, measures)]
    notes = reading.notes(shown)
    if mixed:
        notes.insert(0, say("Cells marked * are simulated, and the others exact."))
    if reading.VARIANT in frame and frame[reading.VARIANT].isin([reading.DIFFERENCE]).any():
        meaning = say("A difference is the second less the first.")
        if reading.knows_events(frame):
            meaning = say("A difference is the second less the first; between chances, in percentage points.")
        notes.insert(0, meaning)
    if others := [name for name in everything if name not in measures]:
        names = map(language.term, others) if language.in_print() else others
        notes.append(say("Other measures: {measures}.", measures=", ".join(names)))
    title = ": ".join(filter(None, [reading.heading(frame), listings[0].title]))
    listings[0] = replace(listings[0], title=title)
    listings[-1] = replace(listings[-1], notes=notes)
    return listings


def _listing(pivot: Pivot, mixed: bool) -> Listing:
    one_unit = MEASURE in pivot.where
    single = not pivot.columns
    digits = 2 if single or pivot.columns == MEASURE else 1

    def cell(row: int, column: int) -> str:
        text = pivot.text(row, column, digits, sign=not one_unit)
        if single and pivot.simulated[row, 0] and pivot.low[row, 0] < pivot.high[row, 0]:
            text += f" ({language.interval(pivot.low[row, 0], pivot.high[row, 0], pivot.events[row, 0])})"
        if mixed:
            text += "*" if pivot.simulated[row, column] else " "
        return text

    titles = [unit(pivot.where[MEASURE], pivot.event)] if one_unit else []
    down, across = axis_title(pivot.rows), axis_title(pivot.columns)
    corner = " \\ ".join(filter(None, [down, across]))
    if len(corner) > 14 and across:  # a long corner would cost a column or two
        titles.append(say("rows: {rows}, columns: {columns}", rows=down, columns=across))
        corner = ""
    header = [corner, *(label(pivot.columns, value) for value in pivot.column_values)]
    if pivot.column_values == [VALUE] and pivot.knows_events:
        header[1] = say("chance") if pivot.events.all() else say("mean")
    lines = [
        [label(pivot.rows, value), *(cell(row, column) for column in range(len(pivot.column_values)))]
        for row, value in enumerate(pivot.row_values)
    ]
    title = "; ".join(filter(None, [*titles, pivot.caption]))
    return Listing(title, header, lines, labels=int(pivot.rows == MEASURE))


def ranking_cells(row: Any) -> tuple[str, str, str]:
    """For one ranked reading: what is changed, by how much, and the details."""
    name = language.reading(row["reading"], [row["alternative"]])
    size, at_most = row["largest_change"], row.get("at_most", 0)

    def amount(share: float) -> str:
        if row["event"]:
            return language.change(share, True)
        percent = language.percent(share, 0, sign=False) if share < 1 else language.number(share * 100, 0)
        return say("{percent}% of the mean", percent=percent)

    bound = ""
    if at_most > size + ROUNDING:
        steps = 1000 if row["event"] else 100  # as it is shown, and rounded up since it is a bound
        most = amount(math.ceil(at_most * steps) / steps)
        bound = say("The trials rule out a change of more than {amount}.", amount=most)
    if not size:
        return name, say("too small to tell") if bound else say("no change"), bound
    detail = say(
        "{rule}: “{measure}” goes from {before} to {after}",
        rule=language.title(row["rule"]),
        measure=language.term(row["measure"]),
        before=language.figure(row["before"], row["event"]),
        after=language.figure(row["after"], row["event"]),
    )
    detail += f" ({language.settings(row['where'])})." if row["where"] else "."
    return name, amount(size), f"{detail} {bound}".strip()


def ranking_listing(frame: "pd.DataFrame") -> Listing:
    cells = map(ranking_cells, frame.to_dict("records"))
    lines = [
        f"{number}. {name}: {amount}. {detail}".strip()
        for number, (name, amount, detail) in enumerate(cells, 1)
    ]
    if not lines:
        return Listing(say("There are no readings to compare."), [], [], notes_of(frame))
    return Listing(
        say("Readings, by the most that they move the odds"), [], [], notes_of(frame), paragraphs=lines
    )
