"""How a side picks its actions: the settings `party.tactics` and `foes.tactics`."""

LISTED, BEST, GOOD = "listed", "best", "good"
TACTICS = (LISTED, BEST)
