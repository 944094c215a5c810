"""The options that commands share."""

from dataclasses import dataclass
from typing import Annotated

from typer import Option

Measures = Annotated[
    list[str] | None, Option("--measure", metavar="NAME", help="Show this measure. May be repeated.")
]
Measure = Annotated[
    str | None, Option("--measure", metavar="NAME", help="The measure; the rule's first unless told.")
]
Given = Annotated[
    list[str] | None,
    Option(
        metavar="CONDITION", help='Count only the cases in which this holds: hit, "damage >= 5", "not win".'
    ),
]
Paper = Annotated[str | None, Option(metavar="a4|letter", help="The size of a printed page.")]
Sheet = Annotated[bool, Option("--sheet", help="Write a PDF with the table, and not the plot alone.")]
Kind = Annotated[
    str | None, Option(metavar="lines|heatmap", help="The kind of plot; chosen by the sweep unless told.")
]
Distribution = Annotated[
    str | None, Option(metavar="MEASURE", help="Show this measure's whole distribution.")
]


@dataclass(frozen=True)
class Shared:
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write a file; its ending sets the format.")
    ] = None
    force: Annotated[bool, Option("--force", help="Replace that file, even if it may hold your work.")] = (
        False
    )
    format: Annotated[
        str | None, Option(metavar="text|csv|json|markdown", help="The format; text unless told.")
    ] = None
    lang: Annotated[str | None, Option(metavar="en|de", help="The language of results and errors.")] = None
    edition: Annotated[
        str | None, Option(metavar="FILE.toml", help="Use an edition's settings and house rules.")
    ] = None
    dialect: Annotated[
        str | None, Option(metavar="foundry|roll20", help="Read notation as that virtual tabletop does.")
    ] = None
    rules: Annotated[
        str | None,
        Option(metavar="SYSTEM", help="For rosters, the combat system: storypath, FILE.py:Class, ..."),
    ] = None
    method: Annotated[
        str, Option(metavar="auto|exact|simulate", help="auto is exact where that is affordable.")
    ] = "auto"
    trials: Annotated[
        str | None, Option(metavar="N", help="Trials per simulated cell; 100000 unless told.")
    ] = None
    precision: Annotated[
        float | None, Option(metavar="WIDTH", help="Simulate until no 95% interval is wider.")
    ] = None
    seed: Annotated[
        int | None, Option(metavar="N", help="Repeat a simulation; drawn and reported unless told.")
    ] = None
    jobs: Annotated[int, Option(metavar="N", help="Worker processes on this machine.")] = 1
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Work on a Dask cluster.")] = None
