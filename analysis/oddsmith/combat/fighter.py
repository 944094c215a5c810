"""Fighter: what a combat system is written on."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from oddsmith.text.spelling import unknown


class Scene:
    """What a fighter knows of the fight. `allies` includes itself, and both counts include the fallen."""

    round: int
    allies: int
    allies_out: int
    foes: int
    foes_out: int
    opening: Any  # what `open_fight` returned


class TwinName(str):
    """The name of one of several fighters whom the rosters give the same name, such as two imps.

    It equals that word, so `foe.name == "Imp"` holds for both. It equals no other fighter's name, so
    `foe._hit_by == self.name` holds only for the one who struck.
    """

    __slots__ = ("_place",)
    _place: tuple[int, int]  # which roster it is in, and which of that name it is there

    def __new__(cls, word: str, place: tuple[int, int]) -> Self:
        name = super().__new__(cls, word)
        name._place = place
        return name

    def __eq__(self, other: object) -> bool:
        if isinstance(other, TwinName) and self._place != other._place:
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __repr__(self) -> str:
        return f"TwinName({str(self)!r}, {self._place})"

    def __reduce__(self) -> Any:
        return TwinName, (str(self), self._place)


class Fighter:
    """A combat system is a subclass: its annotated fields are the roster's columns, and its hooks the rules.

    A field whose name starts with an underscore is a condition, and no column. What a fighter can do
    with its turn are the methods marked `@action`, or just the hook `strike`.

    The class takes these keywords:
    name:     what results call the system.
    ties:     who is first on equal initiative: "random", "party" or "foes".
    assumes:  sentences on what the rulebook does not back. Every result repeats them. In a dict by the
              name of a hook or an action, only results for which that may be called. A list may have both.
    readings: open points, each with its options, the default first. A hook reads them as `self.<name>`.
    actions:  the list of a row that has none, as in "mend > slash". Without it, that is all actions.
    """

    name: str
    count: int = 1
    lp: int
    full_lp: int
    in_party: bool = True

    _declared: ClassVar[Mapping[str, Any]] = {}

    def __init_subclass__(
        cls,
        *,
        name: str | None = None,
        ties: str | None = None,
        assumes: str | Mapping[str, str] | Sequence[str | Mapping[str, str]] = (),
        readings: Mapping[str, Sequence[Any]] | None = None,
        actions: str | None = None,
        **others: Any,
    ) -> None:
        for option in others:
            raise unknown("option", option, ("name", "ties", "assumes", "readings", "actions"), cls.__name__)
        if ties not in (None, "random", "party", "foes"):
            raise unknown("value", ties, ("random", "party", "foes"), f"{cls.__name__}, ties")
        inherited = cls._declared
        by_hook: list[tuple[str | None, str]] = []
        for part in [assumes] if isinstance(assumes, str | Mapping) else assumes:
            by_hook += part.items() if isinstance(part, Mapping) else [(None, part)]
        cls._declared = {
            "name": name or cls.__name__,
            "ties": ties or inherited.get("ties", "random"),
            "assumes": (*inherited.get("assumes", ()), *by_hook),
            "readings": {**inherited.get("readings", {}), **(readings or {})},
            "actions": actions or inherited.get("actions"),
        }

    def __repr__(self) -> str:
        return str(getattr(self, "name", type(self).__name__))

    # Before a fight.

    def prepare(self) -> None:
        """Once for each row of the roster: fill in what follows from its columns. No dice."""

    def open_fight(self, scene: Scene) -> Any:
        """What is thrown once for the whole fight, such as an ambush. It becomes `scene.opening`.

        It is asked of the first in the party.
        """

    def start_fight(self, scene: Scene) -> None:
        """For each who stands, before initiative."""

    def roll_initiative(self) -> Any:
        """With order=roll, once a fight: the highest goes first."""
        return 0

    # A round.

    def out(self) -> bool:
        """Whether it has left the fight. No dice."""
        return self.lp <= 0

    def start_round(self, scene: Scene) -> None:
        """For each who stands, before anyone's turn: what is rolled once a round."""

    def start_turn(self, scene: Scene) -> None:
        """Poison, regeneration, morale."""

    def acts(self, scene: Scene) -> bool:
        """Whether it does anything this turn. One who is surprised or stunned does not."""
        return True

    def need(self, ally: Self) -> Any:
        """How much that ally wants its help; the neediest above 0 is aided. No dice."""
        return 0

    def aid(self, ally: Self) -> None:
        """The help, which takes the turn. `ally` may be `self`."""

    def unleash(self, scene: Scene) -> Any:
        """An attack on every foe, which takes the turn: its power, or None or False to strike as usual."""

    def blast(self, foe: Self, power: Any) -> None:
        """What the attack from `unleash` does to one foe who stands."""

    def strikes(self) -> Any:
        """How many strikes it makes this turn."""
        return 1

    def aim(self, foe: Self) -> Any:
        """The standing foe with the highest score is struck. A tuple's later numbers break ties. No dice."""
        return 0

    def strike(self, foe: Self) -> None:
        """One attack, with all that follows from it."""
        raise NotImplementedError

    # After a fight.

    def measures(self) -> Mapping[str, Any]:
        """What to report of each character at the end, besides `out`, `lp_left` and `dealt`. No dice.

        The party gets `party_<name>`: for an event, whether it holds for anyone; for a number, the sum.
        """
        return {}

    def need_care(self, ally: Self) -> Any:
        """Between fights in a row, as `need`."""
        return 0

    def tend(self, ally: Self) -> None:
        """Between fights in a row, as `aid`: each who is not out tends one."""

    def rest(self) -> None:
        """Between fights in a row, after the tending: for the whole party, the fallen included."""


def declared_by(fighter: type[Fighter]) -> Mapping[str, Any]:
    """The keywords of the class and of its bases."""
    return fighter._declared
