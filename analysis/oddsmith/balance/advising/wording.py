"""How advice shows its figures."""

from collections.abc import Callable, Sequence

from oddsmith.balance.advising.variations import Estimate
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing


def points(change: float, digits: int = 1) -> str:
    sign = "+" if round(change * 100, digits) > 0 else ""
    return sign + language.number(change * 100, digits)


def span(found: Estimate, shown: Callable[[float], str]) -> str:
    """Its interval, unless it is exact."""
    return (
        say("{low} to {high}", low=shown(found.low), high=shown(found.high)) if found.low < found.high else ""
    )


def filled_listing(title: str, header: Sequence[str], lines: Sequence[Sequence[str]]) -> Listing:
    """Without the columns that are empty, as those of intervals are where all is exact."""
    filled = [at for at in range(len(header)) if any(line[at] for line in lines)]
    return Listing(title, [header[at] for at in filled], [[line[at] for at in filled] for line in lines])
