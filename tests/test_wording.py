"""Rules, settings and tables in the words of the table."""

from pathlib import Path


def test_a_rules_description_has_its_blanks_filled(cli):
    Path("game.py").write_text(
        "from oddsmith import constant, d, rule\n@rule\ndef test(skill, *, hit_on=constant(5)):\n"
        '    """Each {hit_on} or more hits, and {hit_on - 1} too with {skill}. {Braces} stay."""\n'
        "    return d(6).throw() + skill >= hit_on\n"
    )
    Path("easy.toml").write_text('format = 1\ngame = "game.py"\n[settings]\nhit_on = 3\n')
    assert "Each 5 or more hits, and 4 too with skill. {Braces} stay." in cli("rules game.py:test").out
    assert "Each 3 or more" in cli("rules game.py --edition easy.toml").out
