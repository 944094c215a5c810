"""Combat systems as people write them: each means what Python does with it."""

import functools
import pickle

import pandas as pd
import pytest

from brawlers import Brawler, duel, pair
from oddsmith import Fighter, OddsmithError, encounter, fight, sweep
from oddsmith.combat.fighter import TwinName

ANN, ORC = {"name": "Ann", "lp": 9}, {"name": "Orc", "lp": 6}
BOTH_METHODS = pytest.mark.parametrize("method", ["exact", "simulate"])


def table(*rows):
    return pd.DataFrame(rows)


# Full LP.


class Regenerating(Fighter):
    wounds: int = 0

    def start_turn(self, scene):
        self.lp = min(self.full_lp, self.lp + 5)

    def strike(self, foe):
        foe.lp -= 1


class Wounded(Regenerating):
    def prepare(self):
        self.lp -= self.wounds


class WoundedByDefault(Wounded):
    lp: int = 12


class Toughened(Regenerating):
    def prepare(self):
        self.full_lp = self.lp + 2


class Levelled(Regenerating):
    lp: int = 100
    level: int = 1

    def prepare(self):
        self.lp = 4 * self.level


@pytest.mark.parametrize(
    ("rules", "ann", "lp_left"),
    [
        (Wounded, {"lp": 12, "wounds": 9}, 8),
        (Wounded, {"lp": 12, "wounds": 2}, 12),
        (WoundedByDefault, {"wounds": 2}, 12),
        (Toughened, {"lp": 12}, 14),
        (Levelled, {"level": 2}, 8),
    ],
)
def test_full_lp_is_the_rosters_lp_unless_prepare_sets_it_or_alone_gives_the_lp(rules, ann, lp_left):
    harmless = type("Harmless", (rules,), {"strike": lambda self, foe: setattr(foe, "lp", 0)})
    found = duel(harmless, {"name": "Ann", **ann}, ORC, order="party")
    assert found["lp_left"].mean == lp_left


# A system's own measures.


class Wounds(Fighter):
    def strike(self, foe):
        foe.lp -= 3

    def measures(self):
        found = {"wounds": self.lp < self.full_lp and self.full_lp - self.lp}
        if self.lp < self.full_lp:
            found["hurt"] = True
        return found


@BOTH_METHODS
def test_measures_are_those_that_the_fighters_have_at_the_end(method):
    found = duel(Wounds, ANN, ORC | {"lp": 3}, order="foes", method=method, trials=10)
    assert (found["party_wounds"].mean, found["party_wounds"].is_event) == (3, False)
    assert (found["party_hurt"].mean, found["party_hurt"].is_event) == (1, True)
    assert found.characters["wounds"].tolist() == [3, 3]


def test_a_measure_that_a_cell_lacks_is_zero_there():
    found = sweep(encounter(table(ANN), table(ORC), rules=Wounds), Orc_lp=[3, 6], order="party")
    assert found.query("measure == 'party_hurt'")["value"].tolist() == [0, 1]


def test_measures_are_not_asked_before_the_fight():
    class Rated(Fighter):
        _blows: int = 0

        def strike(self, foe):
            self._blows += 1
            foe.lp -= 3

        def measures(self):
            return {"pace": 1 / self._blows}

    assert duel(Rated, ANN, ORC, order="party")["party_pace"].mean == 0.5


def test_a_measure_cannot_take_the_name_of_one_that_every_character_has():
    class Clashing(Brawler):
        def measures(self):
            return {"dealt": 1} if self.lp <= 0 else {}

    with pytest.raises(OddsmithError, match=r"faults.py, line \d+.*every character has 'dealt'"):
        fight(*pair(), rules=Clashing)


# Twins.


class Combo(Fighter):
    """+5 against a foe whom this same fighter hit last."""

    _hit_by: str = ""

    def unleash(self, scene):
        return 9 if self.in_party else None

    def blast(self, foe, power):
        foe.lp -= power

    def strike(self, foe):
        foe.lp -= 6 if foe._hit_by == self.name else 1
        foe._hit_by = self.name


IMP = {"name": "Imp", "lp": 1}


def test_a_twin_still_has_the_name_that_the_roster_gives_it():
    class Hunter(Fighter):
        hates: str = ""

        def strike(self, foe):
            if self.in_party:
                foe.lp -= (foe.name == "Imp") + (self.hates == foe.name) + {"Imp": 1}.get(foe.name, 0)

    found = duel(Hunter, ANN | {"hates": "Imp"}, IMP | {"lp": 3, "count": 2}, order="party")
    assert found["rounds"].mean == 2


def test_a_twin_knows_itself_from_its_ally_by_name():
    class Altruist(Fighter):
        _gifts: int = 1

        def need(self, ally):
            return self._gifts and ally.name != self.name

        def aid(self, ally):
            self._gifts, ally.lp = 0, ally.lp + 1

        def strike(self, foe):
            foe.lp -= 9 * self.in_party

    assert duel(Altruist, IMP | {"count": 2}, ORC, order="party")["lp_left"].mean == 4


def test_a_list_of_twins_names_in_one_text_is_refused():
    class Grudging(Fighter):
        _hit_by: str = ""

        def strike(self, foe):
            foe.lp -= 1 + (self.name in foe._hit_by)
            foe._hit_by = f"{self.name},"

    with pytest.raises(OddsmithError, match=r"faults.py, line \d+.*several fighters share.*keep its name"):
        duel(Grudging, ANN, IMP | {"count": 2}, order="foes")
    assert duel(Grudging, ANN, IMP | {"lp": 3}, order="foes")["lp_left"].mean == 6


def test_a_twins_name_reaches_a_worker_whole():
    first, second = pickle.loads(pickle.dumps([TwinName("Imp", (1, 1)), TwinName("Imp", (1, 2))]))
    assert first == "Imp" == second and first != second and first == TwinName("Imp", (1, 1))


# State outside the fighters.


@pytest.mark.filterwarnings("ignore::oddsmith.RuleWarning")
def test_hooks_that_share_a_variable_give_the_right_value_or_are_refused():
    class Escalation(Fighter):
        bonus = 0

        def start_round(self, scene):
            Escalation.bonus = scene.round

        def strike(self, foe):
            foe.lp -= Escalation.bonus if self.in_party else 0

    try:
        rounds = duel(Escalation, ANN, ORC | {"lp": 10}, trials=50)["rounds"].mean
    except OddsmithError as error:
        assert "faults.py, line" in str(error) and "bonus" in str(error)
    else:
        assert rounds == 4


# Decorators.


def logged(hook):
    @functools.wraps(hook)
    def wrapper(self, *args, **kwargs):
        return hook(self, *args, **kwargs)

    return wrapper


def bare(hook):
    return lambda *args: hook(*args)


def test_a_decorated_hook_with_a_wrong_signature_is_refused_at_its_own_line():
    class Sceneless(Brawler):
        @logged
        def start_turn(self):
            self.lp += 1

    line = Sceneless.start_turn.__wrapped__.__code__.co_firstlineno
    with pytest.raises(OddsmithError, match=rf"line {line}: this hook must be def start_turn\(self, scene\)"):
        fight(*pair(), rules=Sceneless)
