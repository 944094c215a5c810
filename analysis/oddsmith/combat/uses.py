"""How often each action is used in a fight: by the fighters of one name, and by a whole side.

In a row of fights, each fight that was fought counts once.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from oddsmith.combat.battle import Battle, Member
from oddsmith.engine.chance.outcomes import VALUE, Array, Marginals, Outcomes, column

# A side, the name of a row or None for all, and an action.
Use = tuple[int, str | None, str]


def use_key(use: Use) -> str:
    """The name of its hidden measure."""
    return f"<used {use}>"


def uses_in(battles: Sequence[Battle]) -> list[Use]:
    """Every action that someone has on its list."""
    found = (
        (fighter.side, row, action)
        for battle in battles
        for fighter in battle.fighters
        for action in fighter.plan.actions
        for row in (None, fighter.row)
    )
    return list(dict.fromkeys(found))


def is_by(use: Use, fighter: Member) -> bool:
    return use[0] == fighter.side and use[1] in (None, fighter.row)


def counted(times: Array) -> Outcomes:
    return Outcomes({VALUE: column(times)}, np.ones((len(times), 1))).merged()


def counted_plainly(battles: Sequence[Battle], fights: Iterable[Counter[tuple[Member, str]]]) -> Marginals:
    """From how often each fighter took each action in each of these fights."""
    times: dict[Use, list[int]] = {use: [] for use in uses_in(battles)}
    for used in fights:
        for use, found in times.items():
            found.append(sum(n for (who, action), n in used.items() if action == use[2] and is_by(use, who)))
    return {use_key(use): counted(np.array(found)) for use, found in times.items()}
