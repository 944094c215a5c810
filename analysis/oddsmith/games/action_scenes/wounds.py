"""What damage does, in a fight and in a duel alike."""

OUT = -1


def wounded(lp: int, damage: int, overflow: str, fights_on: bool) -> int:
    """The LP that are left, or OUT. One who `fights_on` is critical at 0 LP, and out after more damage."""
    if damage <= 0:
        return lp
    if damage < lp:
        return lp - damage
    if not fights_on or lp == 0 or (overflow == "carries" and damage > lp):
        return OUT
    return 0
