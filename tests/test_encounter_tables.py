"""Tables of encounters: held to a plain search by `fight`."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from oddsmith import Fighter, OddsmithError, d, encounters, fight, progress

PARTY = "name,attack,reflex,constitution,lp\nAda,5,4,4,6\n"
BESTIARY = "name,count,attack,reflex,constitution,lp\nOrc,2,3,2,3,5\nRat,many,1,1,1,1\nDragon,1,9,8,6,30\n"


@pytest.fixture
def files(tmp_path):
    for name, text in (("party.csv", PARTY), ("bestiary.csv", BESTIARY)):
        (tmp_path / name).write_text(text)
    return tmp_path / "party.csv", tmp_path / "bestiary.csv"


def chance(files, foe, count, **settings):
    monster = pd.read_csv(files[1]).query("name == @foe").assign(count=count)
    return fight(files[0], monster, method="exact", order="party", **settings)["win"].mean


def test_each_count_is_the_largest_that_the_party_beats_often_enough(files):
    found = encounters(*files, order="party", party_lp=[4, 9], win="50%,0.95,75%")
    assert len(found) == 18 and list(found["foe"].unique()) == ["Rat", "Orc", "Dragon"]
    assert set(found["method"]) == {"exact"} and found["is_clear"].all()
    for row in found.to_dict("records"):
        foe, count, lp = row["foe"], row["count"], row["party.lp"]
        assert chance(files, foe, count + 1, party_lp=lp) == pytest.approx(row["one_more"])
        assert row["one_more"] < row["at_least"] <= row["win"]
        assert row["win"] == (pytest.approx(chance(files, foe, count, party_lp=lp)) if count else 1)
    assert found.grid.loc["Dragon"].tolist() == [0] * 6 and found.grid.loc["Rat", (9, 0.5)] > 3


def test_simulated_counts_are_the_exact_ones_unless_marked_as_close(files):
    options = {"order": "party", "party_lp": [4, 6, 9]}
    exact, simulated = encounters(*files, **options), encounters(*files, method="simulate", seed=1, **options)
    off = (exact["count"] - simulated["count"]).abs()
    assert (off <= ~simulated["is_clear"]).all() and simulated["is_clear"].mean() > 0.8
    assert simulated.query("count > 0")["trials"].min() >= 5000
    with ThreadPoolExecutor(2) as executor:
        shared = encounters(*files, method="simulate", seed=1, executor=executor, **options)
    assert pd.DataFrame(shared).equals(pd.DataFrame(simulated))


class Coin(Fighter):
    """A foe gets one throw before it falls, so the party beats n of them with a known chance."""

    odds: int
    level: int = 0
    lp: int = 1

    def prepare(self):
        if self.odds < 0:
            raise ValueError("negative odds")

    def strike(self, foe):
        if self.in_party or d(self.odds).throw() <= self.level - foe.level + 1:
            foe.lp = 0

    def strikes(self):
        return 200 if self.in_party else 1


def coins(*odds):
    return pd.DataFrame({"name": [f"Imp {number}" for number in odds], "odds": odds})


def test_counts_of_a_known_formula_up_to_the_limit():
    found = encounters(coins(1), coins(2, 10, 100, 1000), rules=Coin, order="foes", win=[0.5, 0.25], seed=1)
    assert found.grid.to_numpy().tolist()[2:] == [
        [6, 13],
        [1, 2],
    ]
    assert found.grid.loc["Imp 1000"].tolist() == [100, 100] and "100+" in repr(found.summary)
    assert abs(found.grid.loc["Imp 100", 0.5] - 68) <= 1


def test_a_plain_column_is_set_on_both_sides_and_a_sides_on_that_alone():
    options = {"rules": Coin, "order": "foes", "win": 0.5}
    assert encounters(coins(1), coins(10), level=[0, 5], **options)["count"].tolist() == [6, 6]
    assert encounters(coins(1), coins(10), foes_level=[0, 1], **options)["count"].tolist() == [6, 3]


def test_fights_in_a_row_must_all_be_won():
    found = encounters(coins(1), coins(10), rules=Coin, order="foes", win=0.5, fights=[1, 2, 3])
    assert found["count"].tolist() == [6, 3, 2] and found["win"].tolist() == pytest.approx([0.9**6] * 3)


def test_a_monster_that_cannot_fight_loses_no_other():
    with pytest.warns(UserWarning, match="Imp -1.*negative odds"):
        found = encounters(coins(1), coins(-1, 10, 10), rules=Coin, order="foes", win=0.5)
    assert set(found["foe"]) == {"Imp 10", "Imp 10 #2"} and found.skipped["foe"].tolist() == ["Imp -1"]
    with pytest.raises(OddsmithError, match="negative odds"):
        encounters(coins(-1), coins(10, 2), rules=Coin)


def test_an_unreadable_row_is_named_and_the_others_are_kept(cli, files):
    files[1].write_text(BESTIARY + "Wisp,1,2,quick,1,3\nBlob,1,1,1,1,1,7,7\n")
    ran = cli("encounters party.csv bestiary.csv order=party --format json")
    found = json.loads(ran.out)
    assert ran.status == 1 and "line 5" in ran.err and "quick" in ran.err and "line 6" in ran.err
    assert {row["foe"] for row in found["rows"]} == {"Orc", "Rat", "Dragon"}
    assert [row["foe"] for row in found["skipped"]] == ["Wisp", "Blob"]
    assert "Left out: bestiary.csv" in cli("encounters party.csv bestiary.csv order=party").out


def test_the_page_has_a_row_for_each_foe_and_a_column_for_each_setting(cli, files):
    line = "encounters party.csv bestiary.csv order=party party.lp=4,9 --win 90%,50%"
    lines = [text.split() for text in cli(line).out.splitlines()]
    assert lines[2][-2:] == ["4", "9"] and lines[5] == ["Dragon", "–/–", "–/–"]
    assert cli(f"{line} -o table.pdf --lang de").status == 0 and Path("table.pdf").stat().st_size


def test_progress_only_goes_forward(files):
    shares = []
    with progress.watching(lambda _, share: shares.append(share)):
        encounters(*files, order="party")
    assert shares == sorted(shares) and shares[-1] == 1 and len(set(shares)) >= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"win": "75"}, "no chance"),
        ({"win": "often"}, "no chance"),
        ({"win": []}, "from 1 to 10"),
        ({"foes_count": 2}, "what the table finds"),
        ({"party_lp": range(1, 200)}, "limit of 100"),
        ({"party_lq": 3}, "party.lp"),
    ],
)
def test_bad_input_is_refused_with_its_cause(files, options, message):
    with pytest.raises(OddsmithError, match=message):
        encounters(*files, **options)
