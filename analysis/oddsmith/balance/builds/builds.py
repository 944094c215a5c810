"""`builds`, and the DataFrame that it gives."""

from typing import Any

import pandas as pd

from oddsmith.balance.builds.question import read_question
from oddsmith.balance.builds.summary import BuildSummary, column_for
from oddsmith.balance.told_frames import ToldFrame
from oddsmith.engine.running.simulation import Effort
from oddsmith.inputs import editions
from oddsmith.text.language import speaking


class Ranking(ToldFrame):
    """A DataFrame of builds, the best first. `help(builds)` explains its columns and attributes."""

    summary: BuildSummary

    @property
    def matrix(self) -> pd.DataFrame | None:
        """Each row's chance against each column. With several settings, it is the mean over them."""
        return self.summary.matrix_frame()

    @property
    def curves(self) -> pd.DataFrame:
        """`win`, with a column for each build and a row for each combination of the settings."""
        index = pd.DataFrame(self.summary.played.settings).rename(columns=column_for)
        curves = pd.DataFrame(self.summary.curves[0].T, columns=self.summary.names)
        return curves.set_index([index[name] for name in index]) if len(index.columns) else curves

    @property
    def beats_all(self) -> str | None:
        """The name of a build that wins at least half against every other, and more against some."""
        return self.summary.beats_all

    @property
    def circle(self) -> list[str]:
        """If none beats all: builds of which each beats the next, and the last the first."""
        return self.summary.circle

    @property
    def prices(self) -> dict[str, Any] | None:
        """For each column that is bought, the price that leaves the most builds worth playing."""
        return self.summary.prices

    @property
    def better_buy(self) -> list[str] | None:
        """The offers at those prices, to be given as `buy`."""
        pricing = self.summary.played.pricing
        return [offer.typed() for offer in pricing.best.shop.offers] if pricing else None


def builds(
    source: Any,
    /,
    *,
    rules: Any = None,
    points: int | None = None,
    buy: Any = None,
    against: Any = None,
    measure: str | None = None,
    prices: bool = True,
    edition: Any = None,
    method: str = "auto",
    trials: int | None = None,
    seed: int | None = None,
    precision: float | None = None,
    jobs: int = 1,
    executor: Any = None,
    lang: str | None = None,
    **settings: Any,
) -> Ranking:
    """Rank builds by how they do against each other, against the same foes, or under a rule.

    source:   a roster (a path or a DataFrame), whose rows are builds or their templates; or a rule.
    rules:    the combat system, as for `fight`.
    buy:      what a template can buy: `["might=1..5", "armour=0..3@2", "weapon=sword,axe@2"]`, or
              `{"might": range(1, 6), "weapon": {"sword": 0, "axe": 2}}`.
    points:   what each build spends. Without it, every combination is a build.
    against:  a roster of foes that each build meets, in place of duels.
    measure:  for a rule, what scores a build; its first unless told.
    prices:   whether to look for better prices, which takes most of the time.
    settings: those of a fight or the rule. A plain column, as in `level=range(1, 11)`, is set on both sides.

    The other options are those of `sweep`. What is simulated gets 4,000 trials unless told.

    The DataFrame has a row for each build and combination of the settings, the best first:

    win:           its mean chance against all other builds; or against the foes; or the rule's measure.
    low, high:     the ends of the 95% interval of that.
    share:         its share in the mix that no build beats.
    worth_playing: whether it is within 5 points of even against that mix.
    dominated_by:  the builds that do at least as well against every opponent: the best 100 of them.

    Its attributes are `summary`, `matrix`, `curves`, `beats_all`, `circle`, `prices` and `better_buy`.

    >>> hero = pd.DataFrame({"name": ["Hero"]})
    >>> builds(hero, points=9, buy="body,dexterity,constitution=1..5").beats_all
    'Hero 1/5/3'
    """
    effort = Effort.checked(method, trials, seed, precision, jobs, executor)
    chosen = None if edition is None else editions.edition(edition)
    with speaking(lang):
        question = read_question(
            source,
            settings,
            rules=rules,
            edition=chosen,
            points=points,
            buy=buy,
            against=against,
            measure=measure,
        )
        summary = BuildSummary(question.play(effort, trials is not None, prices), lang)
    ranking = Ranking(summary.to_frame())
    ranking._tell(summary)
    return ranking
