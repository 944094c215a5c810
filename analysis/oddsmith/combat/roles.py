"""What each function of a combat system is given, and what its result means.

A *hook* is any such function that a fight calls: one of `Fighter`'s, an action, or an action's option.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property


class Returns(Enum):
    """What a hook's result means."""

    NOTHING = auto()  # whatever it returns has no meaning
    YES_OR_NO = auto()
    ANY_TRUTH = auto()  # as after `if`, so that `self.stamina and foe.prone` will do
    COUNT = auto()
    NEED = auto()  # a number, with None for 0
    SCORE = auto()  # it is compared, so it may be a tuple, whose later numbers break ties
    VALUE = auto()  # it is handed to other hooks
    VALUE_OR_NONE = auto()  # the same, but None or False calls the action off
    MEASURES = auto()


@dataclass(frozen=True)
class Role:
    """What a hook `takes` after `self`, and what it `returns`.

    A hook that `is_question` may neither throw dice nor change anything.
    """

    takes: tuple[str, ...] = ()
    returns: Returns = Returns.NOTHING
    is_question: bool = False

    @cached_property
    def is_handed_on(self) -> bool:
        """Whether the result goes to other hooks, and so may be any value."""
        return self.returns in (Returns.VALUE, Returns.VALUE_OR_NONE)

    @cached_property
    def is_against_a_foe(self) -> bool:
        return "foe" in self.takes


# The hooks of `Fighter`, in the order of a fight.
HOOKS = {
    "prepare": Role(),
    "open_fight": Role(("scene",), Returns.VALUE),
    "start_fight": Role(("scene",)),
    "roll_initiative": Role((), Returns.SCORE),
    "out": Role((), Returns.YES_OR_NO, is_question=True),
    "start_round": Role(("scene",)),
    "start_turn": Role(("scene",)),
    "acts": Role(("scene",), Returns.YES_OR_NO),
    "need": Role(("ally",), Returns.NEED, is_question=True),
    "aid": Role(("ally",)),
    "unleash": Role(("scene",), Returns.VALUE_OR_NONE),
    "blast": Role(("foe", "power")),
    "strikes": Role((), Returns.COUNT),
    "aim": Role(("foe",), Returns.SCORE, is_question=True),
    "strike": Role(("foe",)),
    "measures": Role((), Returns.MEASURES, is_question=True),
    "need_care": Role(("ally",), Returns.NEED, is_question=True),
    "tend": Role(("ally",)),
    "rest": Role(),
}
BETWEEN_FIGHTS = ("need_care", "tend", "rest")
