"""The smallest combat system, for tests to build on."""

import pandas as pd

from oddsmith import Fighter, d


def pair(lp=3, **values):
    return [pd.DataFrame([{"name": name, "lp": lp, **values}]) for name in ("Ann", "Orc")]


class Brawler(Fighter):
    def strike(self, foe):
        foe.lp -= d(2).throw() - 1
