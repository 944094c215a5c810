"""How a side picks its actions: the settings `party.tactics` and `foes.tactics`."""

LISTED, BEST, GOOD = "listed", "best", "good"
TACTICS = (LISTED, GOOD, BEST)


def sides_playing(wanted: str, tactics: tuple[str, str]) -> list[int]:
    return [side for side, own in enumerate(tactics) if own == wanted]
