"""The answer on builds, as tables, as a DataFrame and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oddsmith.balance.builds import wording
from oddsmith.balance.builds.contests import Scores
from oddsmith.balance.builds.pricing import Trial
from oddsmith.balance.builds.question import Played
from oddsmith.balance.builds.standings import Standings
from oddsmith.balance.wording import plain_settings
from oddsmith.engine.chance.outcomes import Array
from oddsmith.text import language
from oddsmith.text.language import count, percent, say
from oddsmith.text.listings import Listing, Shown

if TYPE_CHECKING:
    import pandas as pd

# A longer ranking is shown by its two ends, and a larger matrix only as a picture.
_LONGEST_RANKING, _TOP, _BOTTOM, _LARGEST_MATRIX = 30, 15, 5, 10
COLUMNS = ("name", "win", "low", "high", "share", "worth_playing", "dominated_by")


def _names(found: Standings, places: Any) -> list[str]:
    return [found.builds[place].name for place in places]


def column_for(setting: str) -> str:
    """A setting that is called as a column of results is gets an underscore."""
    return f"{setting}_" if setting in (*COLUMNS, "method", "trials") else setting


class BuildSummary(Shown):
    def __init__(self, played: Played, lang: str | None = None) -> None:
        self.played, self._lang = played, lang
        self._cells = list(zip(played.settings, played.standings, strict=True))

    # Figures.

    @cached_property
    def names(self) -> list[str]:
        """The best first, by the mean over all settings."""
        totals = dict.fromkeys(_names(first := self.played.standings[0], range(len(first.builds))), 0.0)
        for found in self.played.standings:
            for build, win in zip(found.builds, found.win.values[:, 0].tolist(), strict=True):
                totals[build.name] += win
        return sorted(totals, key=lambda name: -round(totals[name], 10))

    def _places(self, found: Standings) -> list[int]:
        """Where each of the `names` is in these standings."""
        place_of = {build.name: place for place, build in enumerate(found.builds)}
        return [place_of[name] for name in self.names]

    @cached_property
    def curves(self) -> Array:
        """`win` and both ends of its interval, each with a row for each name and a column for each cell."""
        columns = [found.win.part(self._places(found), slice(None)) for found in self.played.standings]
        return np.array(Scores.side_by_side(columns))

    @cached_property
    def matrix(self) -> tuple[list[str], Array] | None:
        """The opponents, and the chance of each of the `names` against them, as the mean over all settings.

        None if the builds do not duel, or searches have left them no opponent in common.
        """
        played = [set(_names(found, found.opponents)) for found in self.played.standings]
        if not (opponents := [name for name in self.names if all(name in names for names in played)]):
            return None
        total = np.zeros((len(self.names), len(opponents)))
        for found in self.played.standings:
            column_of = {name: column for column, name in enumerate(_names(found, found.opponents))}
            total += found.scores.values[np.ix_(self._places(found), [column_of[name] for name in opponents])]
        return opponents, total / len(played)

    @property
    def beats_all(self) -> str | None:
        return Trial(self.played.question.shop, self.played.standings).beats_all

    @property
    def circle(self) -> list[str]:
        first, *others = (_names(found, found.circle) for found in self.played.standings)
        return first if all(other == first for other in others) else []

    @property
    def prices(self) -> dict[str, Any] | None:
        if (pricing := self.played.pricing) is None:
            return None
        return {offer.column: offer.price_list for offer in pricing.best.shop.offers}

    def _records(self) -> Iterator[dict[str, Any]]:
        for settings, found in self._cells:
            names = np.array(_names(found, range(len(found.builds))), object)
            figures = (table[:, 0].tolist() for table in found.win)
            columns = zip(*figures, found.shares.tolist(), found.worth_playing.tolist(), strict=True)
            for build, values, better in zip(found.builds, columns, found.dominated_by, strict=True):
                record = dict(zip(COLUMNS, (build.name, *values, names[better].tolist()), strict=True))
                yield {"name": build.name, "settings": plain_settings({**build.bought, **settings})} | record

    def to_frame(self, flat: bool = False) -> "pd.DataFrame":
        """For a file, it can be `flat`: `dominated_by` then has only the best of those builds."""
        import pandas as pd

        how, rows = self.played.account.record(self.played.seed), []
        for record in self._records():
            settings = {column_for(name): value for name, value in record.pop("settings").items()}
            if flat:
                record["dominated_by"] = next(iter(record["dominated_by"]), None)
            rows.append({"name": record["name"], **settings, **record})
        return pd.DataFrame(rows).assign(
            method=how["method"], trials=min(self.played.account.trials, default=0)
        )

    def matrix_frame(self) -> "pd.DataFrame | None":
        import pandas as pd

        if self.matrix is None:
            return None
        opponents, chances = self.matrix
        return pd.DataFrame(chances, pd.Index(self.names, name="name"), pd.Index(opponents, name="against"))

    def _document(self) -> dict[str, Any]:
        played = self.played
        opponents, chances = self.matrix or (None, None)
        document = {
            "measure": played.measure,
            "builds": list(self._records()),
            "opponents": opponents,
            "matrix": None if chances is None else chances.tolist(),
            "beats_all": self.beats_all,
            "circle": self.circle,
            "search": "best responses" if any(found.is_a_search for found in played.standings) else None,
            "prices": self.prices,
            "at_these_prices": None,
        }
        if pricing := played.pricing:
            document["at_these_prices"] = {
                "changed": pricing.best is not pricing.today,
                "buy": [offer.typed() for offer in pricing.best.shop.offers],
                "builds": pricing.best.builds,
                "worth_playing": pricing.best.worth_playing,
                "beats_all": pricing.best.beats_all,
                "tried": pricing.tried,
                "complete": pricing.is_complete,
            }
        if len(self._cells) > 1:
            document["by_settings"] = [self._cell_record(*cell) for cell in self._cells]
        return document | played.account.record(played.seed)

    @staticmethod
    def _cell_record(settings: Mapping[str, Any], found: Standings) -> dict[str, Any]:
        return {
            "settings": settings,
            "beats_all": None if found.beats_all is None else found.builds[found.beats_all].name,
            "circle": _names(found, found.circle),
            "opponents": _names(found, found.opponents) or None,
            "matrix": found.scores.values.tolist() if found.opponents else None,
        }

    # Tables.

    def _notes(self) -> list[str]:
        return [*wording.notes_on(self.played), *self.played.account.notes(self.played.seed)]

    @property
    def what(self) -> str:
        """What the figures are."""
        if self.played.question.is_duel:
            return say("chance against the field")
        if self.played.question.meets_foes:
            return say("chance against the foes")
        return language.term(self.played.measure)

    def _figure(self, figures: Sequence[float], sign: bool = True) -> str:
        value, low, high = figures
        return language.estimate(value, low, high, self.played.is_chance, sign=sign)

    def _shortened(self, rows: list[list[str]]) -> tuple[list[list[str]], list[str]]:
        """The rows to show, and a note on those that are not."""
        if len(rows) <= _LONGEST_RANKING:
            return rows, []
        note = say(
            "{number} builds in between are not shown. A CSV or a workbook has them all.",
            number=count(len(rows) - _TOP - _BOTTOM),
        )
        return [*rows[:_TOP], ["…", *[""] * (len(rows[0]) - 1)], *rows[-_BOTTOM:]], [note]

    def _ranking(self, found: Standings) -> Listing:
        columns = {
            say("build"): [build.name for build in found.builds],
            language.term(self.played.measure): [self._figure(row) for row in np.hstack(found.win).tolist()],
        }
        if found.opponents:
            columns[say("in the mix")] = [percent(share, 0) if share else "" for share in found.shares]
            if found.traps:
                better = (_names(found, places[:1]) or [""] for places in found.dominated_by)
                columns[say("outdone by")] = [name for (name,) in better]
        rows, notes = self._shortened([list(row) for row in zip(*columns.values(), strict=True)])
        return Listing(say("Builds by {what}", what=self.what), list(columns), rows, notes)

    def _duels(self) -> list[Listing]:
        if self.matrix is None or len(self.names) > _LARGEST_MATRIX:
            return []
        opponents, chances = self.matrix
        rows = [
            [
                name,
                *(
                    "–" if name == foe else percent(c, 0, False)
                    for foe, c in zip(opponents, row, strict=True)
                ),
            ]
            for name, row in zip(self.names, chances.tolist(), strict=True)
        ]
        return [Listing(say("The row's chance against the column, in %"), ["", *opponents], rows)]

    def _over_settings(self) -> Listing:
        settings = self.played.settings
        header = ["/".join(language.word(value, name) for name, value in cell.items()) for cell in settings]
        rows, notes = self._shortened(
            [
                [name, *(self._figure(figures, sign=False) for figures in row)]
                for name, row in zip(self.names, self.curves.transpose(1, 2, 0).tolist(), strict=True)
            ]
        )
        title = say("Builds by {what}", what=self.what) + (
            ", " + say("in %") if self.played.is_chance else ""
        )
        return Listing(title, ["/".join(map(language.term, settings[0])), *header], rows, notes)

    @property
    def caption(self) -> str:
        """That of its picture."""
        if self.matrix and len(self._cells) == 1:
            return say("The row's chance against the column, in %")
        return say("Builds by {what}", what=self.what)

    def lead(self) -> list[str]:
        played, (found, *others) = self.played, self.played.standings
        if others:
            return wording.across_settings(played)
        return [wording.verdict(found, played), wording.worth_and_traps(found, played)]

    def tables(self) -> list[Listing]:
        found, *others = self.played.standings
        return [self._over_settings()] if others else [self._ranking(found), *self._duels()]

    def on_prices(self) -> list[str]:
        played = self.played
        return wording.on_prices(played.pricing, played.question.is_duel) if played.pricing else []

    def _listings(self) -> list[Listing]:
        (verdict, *more), (*tables, last) = self.lead(), self.tables()
        prices = [Listing("", [], [], paragraphs=text)] if (text := self.on_prices()) else []
        return [
            Listing(verdict, [], [], paragraphs=more),
            *prices,
            *tables,
            replace(last, notes=[*last.notes, *self._notes()]),
        ]
