"""What the page may ask. Anything else is refused before a worker sees it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_BYTES = 2_000_000
MAX_CELLS = 2_000
MAX_EXPRESSIONS = 8
MAX_ROWS = 1_000
MAX_TRIALS = 10_000_000
# What an opened file is called while it is read. The name that the browser gives is only shown.
UPLOAD = "uploaded-file"
ALL = "*"

Text = Annotated[str, Field(max_length=4_000)]
Settings = Annotated[dict[Text, Text], Field(max_length=500)]
Rows = Annotated[list[Settings], Field(max_length=MAX_ROWS)]
Side = Literal["party", "foes"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Named(Strict):
    """A rule or a combat system. `source` is a built-in game, or a file that was named at the start."""

    source: Text
    name: Text


class Edition(Strict):
    game: Text
    name: Text = ""
    settings: Settings = Field(default_factory=dict)
    rules: dict[Text, Named] = Field(default_factory=dict, max_length=500)


class Screen(Strict):
    width: int = Field(ge=200, le=2_000)
    dark: bool


class Calculation(Strict):
    """Its answer is for a `screen`, or else a file to `download`. A sheet and a report are PDFs."""

    screen: Screen | None = None
    download: Literal["sheet", "report", "pdf", "png", "svg"] | None = None
    method: Literal["auto", "exact", "simulate"] = "auto"
    trials: Text = ""
    seed: Text = "1"
    paper: Literal["a4", "letter"] = "a4"
    settings: Settings = Field(default_factory=dict)
    edition: Edition | None = None
    given: Text = ""


class DiceOdds(Calculation):
    ask: Literal["dice"]
    expressions: list[Text] = Field(max_length=MAX_EXPRESSIONS)
    chance: Literal["exactly", "at-least", "at-most"] = "exactly"
    dialect: Literal["foundry", "roll20"] | None = None


class RuleOdds(Calculation):
    ask: Literal["rule"]
    rule: Named
    view: Literal["odds", "distribution", "review", "strategy"] = "odds"
    measure: Text = ""
    # For a distribution: of each parameter that has several values, the one to show, or ALL.
    at: Settings = Field(default_factory=dict)


class EditionOdds(Calculation):
    ask: Literal["edition"]
    edition: Edition
    view: Literal["changes", "review"]


class Goal(Strict):
    """Which value in the rosters is sought, among which `values`, and the chance to win in percent.

    `who` is a name on that `side`, or empty for all of it.
    """

    side: Side
    who: Text = ""
    column: Text
    values: Text = ""
    percent: Text


class FightOdds(Calculation):
    ask: Literal["fight"]
    system: Named
    party: Rows
    foes: Rows
    view: Literal["odds", "advice", "replay"] = "odds"
    goal: Goal | None = None
    # For a side that strikes in an order of its own, the names of its enemies in that order.
    targets: dict[Side, Annotated[list[Text], Field(max_length=MAX_ROWS)]] = Field(default_factory=dict)


class Sweep(Strict):
    """A roster's column, and the values to try for it."""

    column: Text
    values: Text = ""


class Offer(Sweep):
    price: Text = ""


class BuildsOdds(Calculation):
    """The `party` are the builds or their templates, unless the `view` is a table of encounters."""

    ask: Literal["builds"]
    system: Named
    view: Literal["duels", "against", "encounters"]
    party: Rows
    foes: Rows
    points: Text = ""
    offers: list[Offer] = Field(default_factory=list, max_length=100)
    sweep: Sweep | None = None
    win: Text = ""


class Contents(Strict):
    """The rules and combat systems of a file, or of all built-in games."""

    ask: Literal["contents"]
    source: Text | None = None


class Form(Strict):
    ask: Literal["rule_form", "edition_form", "system_form"]
    of: Named


class OpenRoster(Strict):
    ask: Literal["open_roster"]
    system: Named
    name: Text
    base64: str
    sheet: int | None = Field(default=None, ge=0)
    # What each of its columns means, once the user has said so; and what they are taken for without headings.
    columns: list[Text | None] | None = Field(default=None, max_length=500)
    unheaded: list[Text] = Field(default_factory=list, max_length=500)


class SaveRoster(Strict):
    ask: Literal["save_roster"]
    system: Named
    rows: Rows


class OpenEdition(Strict):
    ask: Literal["open_edition"]
    name: Text
    base64: str


class SaveEdition(Strict):
    ask: Literal["save_edition"]
    edition: Edition


class Table(Strict):
    """One listing of an answer, as the page shows it. If it `has_names`, its first column is text."""

    title: str = ""
    header: list[str] = Field(default_factory=list)
    rows: list[list[str]] = Field(default_factory=list)
    has_names: bool = False
    lines: list[str] = Field(default_factory=list)


class SaveTables(Strict):
    ask: Literal["save_tables"]
    format: Literal["csv", "xlsx", "docx"]
    tables: list[Table]


Odds = DiceOdds | RuleOdds | EditionOdds | FightOdds | BuildsOdds
Question = Odds | Contents | Form | OpenRoster | SaveRoster | OpenEdition | SaveEdition | SaveTables
QUESTION: TypeAdapter[Question] = TypeAdapter(Annotated[Question, Field(discriminator="ask")])
