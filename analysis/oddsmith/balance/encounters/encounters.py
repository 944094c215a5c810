"""`encounters`, and the DataFrame that it gives."""

from typing import Any

import pandas as pd

from oddsmith.balance.encounters.table import EncounterTable, read_survey, surveyed
from oddsmith.balance.told_frames import ToldFrame
from oddsmith.engine.results.result import warn
from oddsmith.engine.running.simulation import Effort
from oddsmith.inputs import editions
from oddsmith.text.language import speaking


class Counts(ToldFrame):
    """A DataFrame of how many foes a party can face. `help(encounters)` explains it."""

    summary: EncounterTable

    @property
    def grid(self) -> pd.DataFrame:
        """The counts, with a row for each foe and a column for each setting and chance."""
        columns = [*map(self.summary.column_for, self.summary.swept), "at_least"]
        rows = self.summary.to_frame()
        return rows.pivot_table("count", "foe", columns, aggfunc="first", sort=False)

    @property
    def skipped(self) -> pd.DataFrame:
        """The bestiary's rows that could not be used, each with its error."""
        return pd.DataFrame(self.summary.skipped, columns=["foe", "error"])


def encounters(
    party: Any,
    bestiary: Any,
    /,
    *,
    rules: Any = None,
    win: Any = None,
    edition: Any = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
    lang: str | None = None,
    **settings: Any,
) -> Counts:
    """For each monster, the largest number of it against which the party wins often enough.

    party, bestiary: rosters, as paths or DataFrames. The bestiary's column `count` is not read.
    rules:           the combat system, as for `fight`.
    win:             the chances to size the fights for; 95%, 75% and 50% unless told.
    settings:        those of a fight, as in `party_level=range(1, 11)`. A plain column is set on both sides.

    The other options are those of `sweep`. A fight gets as many trials as it takes to tell on which side of a
    chance it lies, and 20,000 at most unless told.

    The DataFrame has a row for each foe, setting and chance, with the least dangerous foe first:

    at_least:  the chance that was asked for.
    count:     the most foes against which the party wins that often; 0 if one is too many.
    win:       its chance against so many, with the 95% interval from `low` to `high`.
    one_more:  its chance against one more.
    is_clear:  False if the noise leaves a count of one more or one fewer possible.

    It also has the attributes `summary` (the table for a book), `grid` and `skipped`. A row of the bestiary
    that cannot be used gets a warning, and is left out.

    >>> encounters("party.csv", "bestiary.csv", win=[0.9, 0.5], party_lp=[6, 9, 12]).grid
    """
    effort = Effort.checked(method, trials, seed, precision, jobs, executor)
    chosen = None if edition is None else editions.edition(edition)
    with speaking(lang):
        survey = read_survey(party, bestiary, settings, rules=rules, edition=chosen, win=win)
        table = surveyed(survey, effort, trials is not None, lang)
        for error in table.errors():
            warn(error, UserWarning)
    counts = Counts(table.to_frame())
    counts._tell(table)
    return counts
