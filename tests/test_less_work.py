"""Work that the engine leaves out, and that the answers are the same without it."""

import math

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st

from oddsmith import Done, Fighter, d, given, process, rule, sweep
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
