"""The commands, their arguments and their help. The work is in the modules beside this one."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from oddsmith import __version__
from oddsmith.cli.options import Distribution, Kind, Measure, Measures, Paper
from oddsmith.cli.sharing import with_shared

if TYPE_CHECKING:
    from oddsmith.cli.invocation import Invocation

# Plain help, since Rich's takes longer to import than the rest of the start-up.
app = Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_EFFORT = ("method", "trials", "precision", "seed", "jobs", "scheduler")
Words = Annotated[
    list[str],
    Argument(
        metavar="RULE [NAME=VALUE]...",
        help="A rule (entaria.check, house.py:name, dice notation) or rosters (party.csv foes.csv), and its "
        "settings. A value is 7, 0.8, a word, a list 1,3,5 or a range 1..12 or 0..60..10.",
    ),
]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"oddsmith {__version__}")
        raise Exit


@app.callback()
def oddsmith(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The odds of tabletop role-playing rules: exact or simulated, reviewed, and ready to print.

    \b
    oddsmith report entaria -o entaria.pdf --lang de
    oddsmith table entaria.check attribute=1..12 wm=-6..6
    oddsmith odds "4d6kh3"
    oddsmith fight party.csv foes.xlsx
    """


@app.command()
@with_shared("dialect", *_EFFORT)
def rules(
    run: "Invocation", name: Annotated[str | None, Argument(metavar="[GAME|RULE|FILE.py]")] = None
) -> None:
    """List the games and rules, or explain one.

    \b
    oddsmith rules entaria
    oddsmith rules entaria.opposed
    oddsmith rules entaria.Schleichen
    """
    from oddsmith.cli import catalogue

    catalogue.rules(run, name)


@app.command()
@with_shared(rosters=True)
def table(
    run: "Invocation", words: Words, measure: Measures = None, distribution: Distribution = None
) -> None:
    """Show a rule's odds as a table.

    A parameter without a default is swept over its usual range if it is left out.

    \b
    oddsmith table entaria.check attribute=1..12 wm=-6..6
    oddsmith table action_scenes.duel --distribution rounds
    oddsmith table house.py:advantage attribute=3,5,7 -o odds.xlsx
    """
    from oddsmith.cli import odds as work

    work.table(run, words, measure, distribution)


@app.command()
@with_shared(rosters=True)
def plot(
    run: "Invocation",
    words: Words,
    measure: Measure = None,
    distribution: Distribution = None,
    kind: Kind = None,
    x: Annotated[
        str | None, Option("--x", metavar="NAME", help="The parameter on the horizontal axis.")
    ] = None,
) -> None:
    """Draw a rule's odds as PNG, SVG or PDF.

    \b
    oddsmith plot action_scenes.duel attack=1..5 reflex=1..5 -o duel.png
    oddsmith plot storypath.pool dice=6 --distribution successes -o pool.svg
    """
    from oddsmith.cli import odds as work

    work.plot(run, words, measure, distribution, kind, x)


@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@with_shared()
def odds(
    run: "Invocation", words: Annotated[list[str], Argument(metavar="NOTATION... [NAME=VALUE]...")]
) -> None:
    """Show the odds of dice notation.

    \b
    Dice:      2d6  2W6  d%  4dF      Keep, drop: 4d6kh3  kl  dh  dl
    Reroll:    d6r1  d6ro1 (once)     Explode:    d10!  d10x>=9  d6!! (as one die)
    Count:     6d10cs>=8  cs>=8f1     Groups:     {d8!, d6!}kh1
    Bounds:    2d6min3  2d6max5       Also:       + - * / min max floor ceil round >= == !=

    \b
    oddsmith odds 2d6 1d12
    oddsmith odds "1w12 + ew >= 13" ew=1..12
    oddsmith odds "/r 6d10!>9>8" --dialect roll20
    oddsmith odds 3d6 4d6kh3 -o stats.png
    """
    from oddsmith.cli import odds as work

    work.odds(run, words)


@app.command()
@with_shared("dialect", rosters=True)
def fight(
    run: "Invocation",
    words: Annotated[list[str], Argument(metavar="PARTY FOES... [NAME=VALUE]...")],
    measure: Measures = None,
    paper: Paper = None,
    advise: Annotated[
        bool, Option("--advise", help="Say who matters, whom to strike first, and what a point is worth.")
    ] = False,
    replay: Annotated[bool, Option("--replay", help="Tell one fight blow by blow, with its dice.")] = False,
) -> None:
    """See how a fight between rosters goes.

    Rosters are CSV, TSV or xlsx, with English or German headings. Several rosters of foes are fought in a
    row. Without --rules the system is action_scenes, whose columns are name, attack, reflex and
    constitution, and optionally count, lp, initiative, body, dexterity, luck and medicine.

    \b
    --rules action_scenes.options|entaria|storypath|FILE.py:Class
    order=roll|party|foes   targeting=focus|weakest|random|paired   "party.targeting=Oger>Wolf"
    foes.count=1..8   party.lp=8   Oger.lp=6..30   and the system's readings and constants

    \b
    oddsmith fight party.csv foes.xlsx -o encounter.pdf
    oddsmith fight party.csv boss.csv Oger.lp=6..30 -o boss.png
    oddsmith fight band.csv titans.csv --rules storypath --advise
    """
    from oddsmith.cli import fighting

    if replay:
        fighting.replay(run, words, advise or bool(measure or paper))
    else:
        fighting.fight(run, words, measure, paper, advise)


@app.command()
@with_shared(rosters=True)
def review(
    run: "Invocation",
    words: Words,
    with_minor: Annotated[bool, Option("--all", help="List the minor findings, too.")] = False,
) -> None:
    """Find the flaws that matter in a rule or a whole game, and their fixes.

    \b
    oddsmith review entaria
    oddsmith review house.py:advantage attribute=1..12
    """
    from oddsmith.cli import judging

    judging.review(run, words, with_minor)


@app.command()
@with_shared(rosters=True)
def compare(
    run: "Invocation",
    words: Words,
    versus: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the second side alone.")
    ] = None,
    measure: Measure = None,
    kind: Kind = None,
    paper: Paper = None,
) -> None:
    """Rank an edition's changes or a game's readings, or set two side by side.

    \b
    oddsmith compare entaria --edition second-edition.toml -o changes.pdf
    oddsmith compare entaria --versus dice=2d6
    oddsmith compare entaria
    oddsmith compare entaria.check entaria.two_rolls attribute=1..12
    oddsmith compare entaria.check --versus dice=2d6 -o dice.png
    oddsmith compare party.csv boss.csv vs party.csv bandits.csv
    """
    from oddsmith.cli import judging

    judging.compare(run, words, versus or [], measure, kind, paper)


@app.command()
@with_shared("precision", rosters=True)
def solve(
    run: "Invocation",
    words: Words,
    vary: Annotated[
        str | None, Option("--for", metavar="NAME[=VALUES]", help="The parameter to solve for.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="VALUE|RULE", help="0.75, 75%, or a rule to draw level with.")
    ] = None,
    measure: Measure = None,
    best_buy: Annotated[
        bool, Option("--best-buy", help="Find the point that is worth most; --for a,b lists them.")
    ] = False,
) -> None:
    """Find the value that comes nearest to a target.

    \b
    oddsmith solve entaria.check attribute=7 --for wm=-12..12 --target 75%
    oddsmith solve entaria.check attribute=7 --for wm --target entaria.joker
    oddsmith solve party.csv boss.csv --for Oger.lp=6..30 --target 70%
    oddsmith solve action_scenes.duel --best-buy
    """
    from oddsmith.cli import judging

    judging.solve(run, words, vary, target, measure, best_buy)


@app.command()
@with_shared(*_EFFORT[1:])
def strategy(
    run: "Invocation",
    words: Words,
    where: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Only the situations with this value.")
    ] = None,
) -> None:
    """Show what to choose when, in a rule with choices.

    An export has every situation, and what each option is worth there.

    \b
    oddsmith strategy entaria.evening jokers=2
    oddsmith strategy storypath.go_prone -o prone.png
    oddsmith strategy house.py:gamebook --where luck=9 -o luck.xlsx
    """
    from oddsmith.cli import playing

    playing.strategy(run, words, where or [])


@app.command()
@with_shared()
def verify(run: "Invocation", targets: Annotated[str, Argument(metavar="TARGETS.toml")]) -> int:
    """Check balance targets; exit 1 unless all are met.

    \b
    format = 1
    [[target]]
    name = "An even duel lasts 4 to 8 rounds"
    rule = "action_scenes.duel"      # or "house.py:name", or party = and foes =
    parameters = { lp = "5..7" }     # every cell must pass
    measure = "rounds"
    min = 4                          # also: above, below
    max = 8
    """
    from oddsmith.cli import judging

    return judging.verify(run, targets)


@app.command()
@with_shared("dialect")
def tune(
    run: "Invocation",
    targets: Annotated[str, Argument(metavar="TARGETS.toml")],
    vary: Annotated[
        list[str], Option(metavar="NAME=VALUES", help="A setting that may change; give several.")
    ],
) -> int:
    """Find the smallest change that meets all targets; exit 1 if none does.

    \b
    oddsmith tune balance.toml --vary target=10..16 --vary dice=d10,d12,2d6
    oddsmith tune balance.toml --vary Ogre.lp=20..40 -o tuned.toml   # as an edition
    """
    from oddsmith.cli import tuning

    return tuning.tune(run, targets, vary)


@app.command()
@with_shared("format")
def report(
    run: "Invocation",
    recipe: Annotated[str, Argument(metavar="GAME|FILE.py|RECIPE.toml")],
    sheet: Annotated[bool, Option("--sheet", help="Only page one, the game master's sheet.")] = False,
    party: Annotated[
        str | None, Option(metavar="ROSTER", help="Give these characters rows of their own.")
    ] = None,
    paper: Paper = None,
) -> None:
    """Write an odds sheet and balance report.

    It is a PDF, or with -o FILE.html one page with sliders.

    \b
    oddsmith report entaria -o entaria.pdf --lang de --sheet
    oddsmith report entaria --edition second-edition.toml
    oddsmith report house.py
    oddsmith report my-recipe.toml -o report.html
    """
    from pathlib import Path

    from oddsmith.cli import terminal
    from oddsmith.output import reports

    output = run.options.output or f"{Path(recipe).stem}.pdf"
    lang, edition = run.options.lang, run.edition
    reports.report(
        recipe, output, lang=lang, paper=paper, sheet=sheet, party=party, edition=edition, **run.how
    )
    run.finish()
    terminal.tell(f"Wrote {output}")


@app.command()
@with_shared("format", "lang", "dialect", *_EFFORT)
def recipe(run: "Invocation", game: Annotated[str, Argument(metavar="GAME")]) -> None:
    """Copy out a built-in report's recipe, to edit.

    \b
    oddsmith recipe entaria -o my-recipe.toml
    """
    from pathlib import Path

    from oddsmith.errors import OddsmithError
    from oddsmith.output.reports.recipe_files import built_in_recipes
    from oddsmith.text.spelling import unknown

    if game not in built_in_recipes():
        raise unknown("game", game, built_in_recipes())
    if run.options.output and Path(run.options.output).is_file():
        raise OddsmithError(
            f"{run.options.output}: exists already, and may hold your edits; pick another name"
        )
    text = built_in_recipes()[game].read_text(encoding="utf-8")
    if run.edition and run.options.edition:
        from oddsmith.inputs.edition_files import with_edition

        if run.edition.game != game:
            raise OddsmithError(f"{run.options.edition}: is an edition of {run.edition.game}, not of {game}")
        text = with_edition(text, run.options.edition, run.options.output)
    run.write(text.encode())


@app.command()
@with_shared("format", "dialect", *_EFFORT)
def edition(
    run: "Invocation",
    game: Annotated[str, Argument(metavar="GAME|FILE.py")],
    settings: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...")] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the edition is called.")] = None,
) -> None:
    """Write an edition to edit, with each setting explained.

    \b
    oddsmith edition entaria -o second-edition.toml
    oddsmith edition entaria dice=d20 target=21 -o d20.toml
    oddsmith table entaria.check --edition d20.toml
    """
    from oddsmith.cli import catalogue

    catalogue.write_edition(run, game, settings or [], name)
