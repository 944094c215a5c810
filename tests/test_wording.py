"""Rules, settings and tables in the words of the table."""

from pathlib import Path

from matplotlib.figure import Figure

from oddsmith import d, plot_strategy, rule, strategy, sweep, table
from oddsmith.games import entaria


def test_a_rules_description_has_its_blanks_filled(cli):
    Path("game.py").write_text(
        "from oddsmith import constant, d, rule\n@rule\ndef test(skill, *, hit_on=constant(5)):\n"
        '    """Each {hit_on} or more hits, and {hit_on - 1} too with {skill}. {Braces} stay."""\n'
        "    return d(6).throw() + skill >= hit_on\n"
    )
    Path("easy.toml").write_text('format = 1\ngame = "game.py"\n[settings]\nhit_on = 3\n')
    assert "Each 5 or more hits, and 4 too with skill. {Braces} stay." in cli("rules game.py:test").out
    assert "Each 3 or more" in cli("rules game.py --edition easy.toml").out


def test_a_switch_is_shown_as_yes_or_no():
    @rule
    def swing(skill, power=False):
        return d(20).throw() + skill - 5 * power >= 10

    assert str(table(sweep(swing, skill=[1, 2], power=False))).startswith("swing (power no)")
    assert "nein 60,00 % ja 35,00 %" in " ".join(
        str(table(sweep(swing, skill=1, power=[False, True]), lang="de")).split()
    )


def test_a_d100_has_a_row_for_each_face_and_larger_rolls_have_round_steps(cli):
    assert " 50 1.00% 51.00% 50.00% " in " ".join(cli("odds d100").out.split())
    assert " 100..104 4.93% 51.49% " in " ".join(cli("odds 2d100").out.split())


def test_a_german_map_does_not_bend_a_name_into_its_title():
    ax = plot_strategy(strategy(entaria.evening, jokers=2), ax=Figure().subplots(), lang="de")
    assert ": ab wann „" in " ".join(ax.get_title("left").split())
