"""The commands, their arguments and their help. Each becomes a request, which `answers` works out."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from oddsmith import __version__
from oddsmith.cli.options import Distribution, Given, Kind, Measure, Measures, Paper, Sheet
from oddsmith.cli.sharing import asking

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
    oddsmith app
    oddsmith report entaria -o entaria.pdf --lang de
    oddsmith table entaria.check attribute=1..12 wm=-6..6
    oddsmith odds "4d6kh3"
    oddsmith fight party.csv foes.xlsx
    """


@app.command("app")
def in_the_browser(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE.py]...", help="House-rule files to offer beside the games.")
    ] = None,
    port: Annotated[int, Option(metavar="N", help="The port on 127.0.0.1; 0 picks a free one.")] = 8612,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    lang: Annotated[str | None, Option(metavar="en|de", help="The language that the page starts in.")] = None,
) -> None:
    """Work in the browser: dice, rules, editions and fights.

    \b
    oddsmith app
    oddsmith app house.py --lang de
    """
    from oddsmith.text.language import speaking
    from oddsmith.web.server import serve

    with speaking(lang):
        serve(files or [], port, not no_browser, lang)


@app.command()
@asking("dialect", *_EFFORT)
def rules(
    subject: Annotated[str | None, Argument(metavar="[GAME|RULE|FILE.py]", hidden=True)] = None,
) -> None:
    """List the games and rules, or explain one.

    \b
    oddsmith rules entaria
    oddsmith rules entaria.opposed
    oddsmith rules entaria.Schleichen
    oddsmith rules house.py   # your own rules, and the columns of your combat systems
    """


@app.command()
@asking(rosters=True)
def table(
    words: Words,
    measure: Measures = None,
    given: Given = None,
    distribution: Distribution = None,
    paper: Paper = None,
) -> None:
    """Show a rule's odds as a table.

    A parameter without a default is swept over its usual range if it is left out.

    \b
    oddsmith table entaria.check attribute=1..12 wm=-6..6
    oddsmith table action_scenes.duel --distribution rounds
    oddsmith table action_scenes.duel --given win
    oddsmith table house.py:advantage attribute=3,5,7 -o odds.xlsx
    """


@app.command()
@asking(rosters=True)
def plot(
    words: Words,
    measure: Measure = None,
    given: Given = None,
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


@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@asking()
def odds(
    words: Annotated[list[str], Argument(metavar="NOTATION... [NAME=VALUE]...", hidden=True)],
    chance: Annotated[
        str | None,
        Option(
            metavar="at-least|at-most",
            help="Show the chance of reaching each outcome, or of staying within it.",
        ),
    ] = None,
    given: Given = None,
    sheet: Sheet = False,
    paper: Paper = None,
) -> None:
    """Show the odds of dice notation.

    \b
    Dice:      2d6  2W6  d%  4dF      Keep, drop: 4d6kh3  kl  dh  dl
    Reroll:    d6r1  d6ro1 (once)     Explode:    d10!  d10x>=9  d6!! (as one die)
    Count:     6d10cs>=8  cs>=8f1     Groups:     {d8!, d6!}kh1
    Bounds:    2d6min3  2d6max5       Also:       + - * / min max floor ceil round >= == !=

    \b
    oddsmith odds 2d6 1d12 --chance at-least
    oddsmith odds "1w12 + ew >= 13" ew=1..12
    oddsmith odds 3d6 --given "value >= 10"
    oddsmith odds "/r 6d10!>9>8" --dialect roll20
    oddsmith odds 3d6 4d6kh3 -o stats.png
    """


@app.command()
@asking("dialect", rosters=True)
def fight(
    words: Annotated[list[str], Argument(metavar="PARTY FOES... [NAME=VALUE]...", hidden=True)],
    measure: Measures = None,
    given: Given = None,
    paper: Paper = None,
    advise: Annotated[
        bool, Option("--advise", help="Say who matters, whom to strike first, and what a point is worth.")
    ] = False,
    replay: Annotated[bool, Option("--replay", help="Tell one fight blow by blow, with its dice.")] = False,
    plan: Annotated[
        str | None,
        Option(
            metavar="party|foes", help="Give that side's plan alone; with -o, its roster with the plan in it."
        ),
    ] = None,
) -> None:
    """See how a fight between rosters goes.

    Rosters are CSV, TSV or xlsx, with English or German headings. Several rosters of foes are fought in a
    row. Without --rules the system is action_scenes, whose columns are name, attack, reflex and
    constitution, and optionally count, lp, initiative, body, dexterity, luck and medicine.

    \b
    --rules action_scenes.options|entaria|storypath|FILE.py:Class
    order=roll|party|foes   targeting=focus|weakest|random|paired   "party.targeting=Oger>Wolf"
    party.tactics=listed|good|best   foes.tactics=...   fights=8
    foes.count=1..8   party.lp=8   Oger.lp=6..30   and the system's readings and constants

    \b
    oddsmith fight party.csv foes.xlsx -o encounter.pdf
    oddsmith fight party.csv boss.csv --given "first_side == foes and not win"
    oddsmith fight party.csv boss.csv Oger.lp=6..30 -o boss.png
    oddsmith fight party.csv "bestiary.xlsx#3 Goblin,Ork,reflex=RK"   # some rows; RK is the reflex
    oddsmith fight band.csv titans.csv --rules storypath --advise
    """


@app.command()
@asking("dialect", rosters=True)
def builds(
    words: Annotated[list[str], Argument(metavar="ROSTER|RULE [NAME=VALUE]...", hidden=True)],
    points: Annotated[int | None, Option(metavar="N", help="What each build spends.")] = None,
    buy: Annotated[
        list[str] | None, Option(metavar="COLUMNS=VALUES[@PRICE]", help="What points can buy; give several.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="ROSTER", help="Foes that each build meets, in place of duels.")
    ] = None,
    keep_prices: Annotated[bool, Option("--keep-prices", help="Do not look for better prices.")] = False,
    measure: Measure = None,
    sheet: Sheet = False,
    paper: Paper = None,
) -> None:
    """Rank builds: which beats all, which are traps, and what prices would mend it.

    Each row of the roster is a build, or with --buy a template for all the ways to spend the points.

    \b
    oddsmith builds classes.csv --rules mygame.py level=1..10 -o curves.png
    oddsmith builds hero.csv --points 9 --buy body,dexterity,constitution=1..5
    oddsmith builds hero.csv --points 9 --buy attack=1..5@2 --buy reflex=1..5 --against ghouls.csv
    oddsmith builds mygame.py:damage --points 8 --buy aim,might=0..6 --buy weapon=sword,axe@2
    """


@app.command()
@asking("dialect", rosters=True)
def encounters(
    words: Annotated[list[str], Argument(metavar="PARTY BESTIARY [NAME=VALUE]...", hidden=True)],
    win: Annotated[
        str | None, Option(metavar="CHANCES", help="How often the party should win; 95%,75%,50% unless told.")
    ] = None,
    paper: Paper = None,
) -> None:
    """Find how many of each monster a party can face; exit 1 if a row is left out.

    \b
    oddsmith encounters party.csv bestiary.csv
    oddsmith encounters party.csv bestiary.csv --rules mygame.py party.level=1..10 -o table.pdf
    """


@app.command()
@asking(rosters=True)
def review(
    words: Words,
    with_minor: Annotated[bool, Option("--all", help="List the minor findings, too.")] = False,
    paper: Paper = None,
) -> None:
    """Find the flaws that matter in a rule or a whole game, and their fixes.

    \b
    oddsmith review entaria
    oddsmith review house.py:advantage attribute=1..12
    """


@app.command()
@asking(rosters=True)
def compare(
    words: Words,
    versus: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting of the second side alone.")
    ] = None,
    measure: Measure = None,
    given: Given = None,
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


@app.command()
@asking("precision", rosters=True)
def solve(
    words: Words,
    solve_for: Annotated[
        str | None, Option("--for", metavar="NAME[=VALUES]", help="The parameter to solve for.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="VALUE|RULE", help="0.75, 75%, or a rule to draw level with.")
    ] = None,
    measure: Measure = None,
    given: Given = None,
    best_buy: Annotated[
        bool, Option("--best-buy", help="Find the point that is worth most; --for a,b lists them.")
    ] = False,
    paper: Paper = None,
) -> None:
    """Find the value that comes nearest to a target.

    \b
    oddsmith solve entaria.check attribute=7 --for wm=-12..12 --target 75%
    oddsmith solve entaria.check attribute=7 --for wm --target entaria.joker
    oddsmith solve party.csv boss.csv --for Oger.lp=6..30 --target 70%
    oddsmith solve action_scenes.duel --best-buy
    """


@app.command()
@asking(*_EFFORT[1:])
def strategy(
    words: Words,
    where: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Only the situations with this value.")
    ] = None,
    sheet: Sheet = False,
    paper: Paper = None,
) -> None:
    """Show what to choose when, in a rule with choices.

    An export has every situation, and what each option is worth there.

    \b
    oddsmith strategy entaria.evening jokers=2
    oddsmith strategy storypath.go_prone -o prone.png
    oddsmith strategy house.py:gamebook --where luck=9 -o luck.xlsx
    """


@app.command()
@asking()
def verify(subject: Annotated[str, Argument(metavar="TARGETS.toml", hidden=True)]) -> None:
    """Check balance targets; exit 1 unless all are met.

    \b
    format = 1
    [[target]]
    name = "An even duel lasts 4 to 8 rounds"
    rule = "action_scenes.duel"      # or "house.py:name", or party = and foes =
    parameters = { lp = "5..7" }     # every cell must pass
    measure = "rounds"               # with given = "win": of the duels that are won
    min = 4                          # also: above, below
    max = 8
    """


@app.command()
@asking("dialect")
def tune(
    subject: Annotated[str, Argument(metavar="TARGETS.toml", hidden=True)],
    vary: Annotated[
        list[str], Option(metavar="NAME=VALUES", help="A setting that may change; give several.")
    ],
) -> None:
    """Find the smallest change that meets all targets; exit 1 if none does.

    \b
    oddsmith tune balance.toml --vary target=10..16 --vary dice=d10,d12,2d6
    oddsmith tune balance.toml --vary Ogre.lp=20..40 -o tuned.toml   # as an edition
    """


@app.command()
@asking("format")
def report(
    subject: Annotated[str, Argument(metavar="GAME|FILE.py|RECIPE.toml", hidden=True)],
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


@app.command()
@asking("format", "lang", "dialect", *_EFFORT)
def recipe(subject: Annotated[str, Argument(metavar="GAME", hidden=True)]) -> None:
    """Copy out a built-in report's recipe, to edit.

    \b
    oddsmith recipe entaria -o my-recipe.toml
    """


@app.command()
@asking("format", "dialect", *_EFFORT)
def edition(
    subject: Annotated[str, Argument(metavar="GAME|FILE.py", hidden=True)],
    settings: Annotated[list[str] | None, Argument(metavar="[NAME=VALUE]...", hidden=True)] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="What the edition is called.")] = None,
) -> None:
    """Write an edition to edit, with each setting explained.

    \b
    oddsmith edition entaria -o second-edition.toml
    oddsmith edition entaria dice=d20 target=21 -o d20.toml
    oddsmith table entaria.check --edition d20.toml
    """
