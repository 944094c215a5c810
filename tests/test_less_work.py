"""Work that the engine leaves out, and that the answers are the same without it."""

import enum
import functools
import math

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

from oddsmith import Done, Fighter, constant, d, given, process, rule, sweep
from oddsmith.engine.calls import references
from oddsmith.engine.calls.conditions import has_conditions
from oddsmith.engine.chance.chains import Chain
from oddsmith.engine.rules.definition import definition_of, rules_among
from oddsmith.games import entaria
from oddsmith.inputs.names import built_in_rules
from oddsmith.sweeps.grid import Grid


def built_in_functions():
    rules = [definition_of(rule) for rule in built_in_rules().values()]
    found = [function for rule in rules for function in (rule.function, rule.start)]
    for fighter in Fighter.__subclasses__():
        if fighter.__module__.startswith("oddsmith.games"):
            found += vars(fighter).values()
    return [function for function in found if hasattr(function, "__code__")]


def test_built_in_code_reaches_the_same_without_its_source(monkeypatch):
    def reached():
        references._names_in.cache_clear()
        searches = [references.References([function], {}) for function in built_in_functions()]
        references._names_in.cache_clear()
        return [({*rules_among(found.ours)}, {*found.helpers}, has_conditions(found)) for found in searches]

    from_code = reached()
    monkeypatch.setattr(references, "is_our_file", lambda _: False)
    assert len(from_code) > 80
    assert from_code == reached()


def test_a_dict_that_a_rule_picks_from_its_arguments_is_the_callers_own():
    @rule
    def pick(party):
        return party[d(2).throw() - 1]

    @rule
    def healed():
        party = [{"hp": 0}, {"hp": 0}]
        pick(party).throw()["hp"] += d(6).throw()
        return party[0]["hp"]

    assert healed().exact()["value"].mean == pytest.approx(1.75)


@pytest.mark.parametrize("first_throw", [0, 5, 30])
def test_cells_that_throw_follow_on_cells_that_do_not(first_throw):
    @rule
    def late(level):
        given(level != 3)
        try:
            return d(4).throw() if level >= first_throw else level
        except:  # noqa: E722
            return -1

    expected = [math.nan if level == 3 else 2.5 if level >= first_throw else level for level in range(20)]
    assert sweep(late, level=range(20))["value"].tolist() == pytest.approx(expected, nan_ok=True)


def test_a_state_that_equals_an_earlier_one_keeps_its_own_types():
    @process(start=(0, 1))
    def turning(state):
        turn, flag = state
        return Done(is_true=flag is True) if turn == 2 else (turn + 1, 1 if turn == 0 else True)

    assert turning().exact()["is_true"].mean == 1


@for_all(st.integers(0, 10**6), st.sampled_from([3, 12, 60]), st.sampled_from([1, 4]))
def test_the_means_of_a_chain_in_one_pass_are_those_of_linear_algebra(seed, states, cells):
    rng, cases = np.random.default_rng(seed), 3
    sources = np.arange(states).repeat(cases)
    targets = rng.integers(np.maximum(sources, min(states // 2, 20)), states + 2)
    targets[::cases] = rng.integers(np.arange(states) + 1, states + 2)  # every state has a way on
    case_chances, start = rng.dirichlet(np.ones(cases), cells).T, rng.dirichlet(np.ones(states))
    amounts, of_edge = rng.random(len(sources)), np.tile(np.arange(cases), states)
    chain = Chain(sources, targets, of_edge, np.ones(len(sources)), case_chances, start, 2, {"gold": amounts})
    ends = chain.averaged()
    for cell in range(cells):
        moves = np.zeros((states, states + 2))
        np.add.at(moves, (sources, targets), case_chances[of_edge, cell])
        visits = np.linalg.solve(np.eye(states) - moves[:, :states].T, start)
        chances = ends.chances[:, cell]
        assert chances == pytest.approx((visits @ moves)[states + ends.endings])
        assert chances @ ends.steps[:, cell] == pytest.approx(visits.sum())
        gold = visits[sources] * case_chances[of_edge, cell] @ amounts
        assert chances @ ends.scores["gold"][:, cell] == pytest.approx(gold)


def test_a_sweep_is_cut_into_batches_of_whole_rows():
    grid = Grid(
        definition_of(entaria.opposed), {"attacker": range(5), "defender": range(7), "attacker_wm": range(3)}
    )
    batches = list(grid.batches(50))
    assert [len(batch) for batch in batches] == [42, 42, 21]
    assert np.concatenate(batches).tolist() == list(range(105))


def test_a_case_whose_later_faces_throw_again_is_counted_once():
    @rule
    def follow_up(first=d(6), second=d([0, 0, 3])):
        return first + second + (d(4).throw() if first == 5 else 0)

    assert follow_up().exact()["value"].mean == pytest.approx(3.5 + 1 + 2.5 / 6)


@rule(vectorized=True)
def blow(skill, die=d(6)):
    return {"damage": np.where(die + skill > 6, 2, 1), "graze": die == 1}


@rule
def plain_blow(skill, die=d(6)):
    return {"damage": 2 if die + skill > 6 else 1, "graze": die == 1}


@process(start=(3, 3))
def exchange(state, dealt=d([1]), taken=d([1])):
    mine, theirs = state[0] - taken, state[1] - dealt
    return (mine, theirs) if min(mine, theirs) > 0 else Done(win=mine > 0)


def test_a_plain_rule_can_be_handed_a_roll_that_differs_between_cells():
    @rule
    def twice(dice=constant("d6")):
        return dice.throw() + dice.throw()

    @rule(vectorized=True)
    def handing(bonus):
        return twice(dice=d(4) + bonus).throw() + twice(dice=blow(bonus).only("damage")).throw()

    assert sweep(handing, bonus=[0, 3])["value"].tolist() == pytest.approx([5 + 2, 11 + 3])


@pytest.mark.parametrize("strike", [blow, plain_blow])
@pytest.mark.parametrize("foe", ["swept", "fixed", "the same", "with a rule as its die"])
def test_like_dice_of_a_process_give_each_cell_what_it_has_alone(strike, foe):
    @rule(vectorized=True)
    def bout(mine, theirs):
        die = {"die": strike(theirs).only("damage")} if foe == "with a rule as its die" else {}
        skill = {"fixed": 2, "the same": mine}.get(foe, theirs)
        dealt, taken = strike(mine, **die).only("damage"), strike(skill, **die).only("damage")
        return {"win": exchange(dealt, taken).throw()["win"]}

    alone = [bout(mine, theirs).exact()["win"].mean for mine in (0, 3, 5, 6) for theirs in (1, 4)]
    assert len(set(alone)) > 1 or foe == "the same"
    assert sweep(bout, mine=(0, 3, 5, 6), theirs=(1, 4))["value"].tolist() == pytest.approx(alone)


def test_arguments_by_position_are_those_by_name():
    def logged(function):
        return functools.wraps(function)(lambda **named: function(**named))

    def digits(first=d(3), level=1, second=d(4), *, offset=1000, last=d(2)):
        return offset + 100 * first + 10 * second + last + 10_000 * level

    def few(first=d(3), level=1, second=d(4), *, offset=1000):
        return offset + 100 * first + 10 * second + 1.5 + 10_000 * level

    for function in (digits, few, logged(digits)):
        means = sweep(rule(function), level=[1, 2], offset=2000)["value"].tolist()
        assert means == pytest.approx([12_226.5, 22_226.5])


def test_swept_members_of_an_enum_stay_what_they_are():
    Grade = enum.IntEnum("Grade", "A B")

    @rule
    def graded(grade=1, bonus=0):
        return (grade is Grade.B) + bonus

    assert sweep(graded, grade=list(Grade), bonus=[0, 10])["value"].tolist() == [0, 10, 1, 11]


def test_a_measure_that_applies_only_far_out_in_a_tail_is_followed_there():
    @rule
    def streak(least=25):
        throws = 1
        while d(6).throw() == 6:
            throws += 1
        return {"throws": throws, "late": throws if throws > least else None}

    assert streak().exact()["late"].mean == pytest.approx(26.2, abs=1e-8)
    means = sweep(streak, least=[3, 19, 40], measure="late")["value"].tolist()
    assert means == pytest.approx([4.2, 20.2, 41.2], abs=1e-8)
