"""A rule's parameter may have the name of a sweep's column or option."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure

from oddsmith import OddsmithError, compare, d, plot_lines, review, rule, solve, sweep, table


@rule(usual={"low": range(1, 5)})
def between(low, high=5):
    return {"inside": low <= d(6).throw() <= high}


@rule
def repeated(trials, seed=6):
    return {"any": any(d(6).throw() >= seed for _ in range(trials))}


def test_low_and_high_are_swept_and_shown_by_their_names():
    frame = sweep(between, low=[1, 3], high_=[4, 6])
    assert frame["value"].tolist() == frame["low"].tolist() == pytest.approx([4 / 6, 1, 2 / 6, 4 / 6])
    assert frame["low_"].tolist() == [1, 1, 3, 3]
    assert "high \\ low 1 3 4 66.7 33.3" in " ".join(str(table(frame, rows="high")).split())
    assert plot_lines(frame, x="high", ax=Figure().subplots()).get_xlabel() == "High"


def test_the_tools_take_such_a_parameter():
    assert solve(between, "low", 0.5).solution == {"low": 3}
    assert compare(between, versus={"high": 6}, low=2)["value"].tolist() == pytest.approx(
        [4 / 6, 5 / 6, 1 / 6]
    )
    assert review(between) == []


def test_a_parameter_that_is_called_as_an_option_is_not_taken_for_it():
    assert sweep(repeated, trials=[1, 2])["value"].tolist() == pytest.approx([1 / 6, 11 / 36])
    simulated = sweep(repeated, trials_=2, trials=50, seed_=1, seed=3, method="simulate")
    assert (simulated["value"][0], simulated["trials"][0], simulated.attrs["seed"]) == (1, 50, 3)
    with pytest.raises(OddsmithError, match="Write seed_= for the parameter"):
        sweep(repeated, trials=1, seed=5)


@pytest.mark.parametrize("name", ["low", "value", "method", "measure", "trials", "unresolved"])
def test_the_command_takes_such_a_parameter(cli, name):
    Path("house.py").write_text(
        f"from oddsmith import d, rule\n@rule\ndef check({name}): return d(6).throw() >= {name}\n"
    )
    assert f"{name} chance 2 83.33% 5 33.33%" in " ".join(cli(f"table house.py {name}=2,5").out.split())
    assert cli(f"table house.py {name}=2,5 --format json").json["rows"][1][f"{name}_"] == 5
