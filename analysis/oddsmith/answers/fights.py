"""The command fight."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from oddsmith.answers.answer import PICTURES, TABLES, TABLES_OR_PAGE, Answer, answer_of
from oddsmith.answers.odds import measures_of, sweep_answer
from oddsmith.answers.run import Run
from oddsmith.answers.subjects import encounter_of
from oddsmith.balance.advising.advise import ADVICE_TRIALS, Advice, tables_beside_a_fight
from oddsmith.combat.battle import SIDES
from oddsmith.combat.encounters import Encounter
from oddsmith.combat.measures import FIGHTS_WON
from oddsmith.combat.outcome import details_of
from oddsmith.combat.tactics import GOOD, LISTED
from oddsmith.errors import OddsmithError
from oddsmith.fights import fought
from oddsmith.output.replays import Replay
from oddsmith.output.tables import sweep_listings
from oddsmith.sweeps.frames import tidy
from oddsmith.sweeps.grid import Grid
from oddsmith.text.language import say, speaking
from oddsmith.text.listings import Listing, document_of, listings_of
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from oddsmith.output.plots.style import Size


def _encounter(run: Run) -> tuple[Encounter, dict[str, Any]]:
    settings, rule = run.settings(), encounter_of(run, run.request.names)
    run.check_size(rule, settings)
    return rule, settings


def _one_value_each(rule: Encounter, settings: dict[str, Any], what: str) -> dict[str, Any]:
    if (grid := Grid(rule, settings)).size > 1:
        raise OddsmithError(say("{what} is for one fight; give each setting one value", what=what))
    return {axis.parameter.name: axis.at(0) for axis in grid.axes}


def _replay(run: Run) -> Answer:
    if run.request.given:
        raise OddsmithError(say("--replay tells one fight as it falls, and goes without --given"))
    if run.request.advise or run.request.measure:
        raise OddsmithError(say("--replay tells one fight, and goes without --advise and --measure"))
    run.expect(TABLES_OR_PAGE)
    rule, settings = _encounter(run)
    told = Replay(rule, _one_value_each(rule, settings, "--replay"), run.effort.seed)
    return answer_of(told, told.to_frame)


def _plan(run: Run, side: str) -> Answer:
    """The plan alone. As a table, it is the side's roster."""
    if side not in SIDES:
        raise unknown("side", side, SIDES, "--plan")
    if run.request.advise or run.request.replay or run.request.measure:
        raise OddsmithError(say("--plan goes without --advise, --replay and --measure"))
    run.expect(TABLES_OR_PAGE)
    rule, settings = _encounter(run)
    settings = {f"{side}.tactics": GOOD} | _one_value_each(rule, settings, "--plan")
    if settings[f"{side}.tactics"] == LISTED:
        raise OddsmithError(say("--plan searches for a plan, so leave out {side}.tactics=listed", side=side))
    plan = rule.converted_and_bound(settings).plan
    return answer_of(plan, partial(plan.roster, side), needs_seed=False)


def _advised(answer: Answer, advice: Advice, as_csv: bool) -> Answer:
    """A CSV holds one table, so that is the advice."""
    alone = answer_of(advice, advice.to_frame)
    if as_csv:
        return alone
    return replace(
        answer,
        gist=alone,
        needs_seed=True,
        listings=lambda: [*answer.listings(), *tables_beside_a_fight(advice)],
        document=lambda: {**answer.document(), "advice": document_of(advice)},
        more_sheets=lambda: {**answer.more_sheets(), say("Advice"): advice.to_frame()},
        notes=lambda: [
            *answer.notes(),
            *(f"{say('Advice')}: {each}" for each in tables_beside_a_fight(advice)[-1].notes),
        ],
    )


def fight(run: Run) -> Answer | bytes:
    if run.request.plan is not None:
        return _plan(run, run.request.plan)
    if run.request.replay:
        return _replay(run)
    advise, paper = run.request.advise, run.request.paper
    run.expect([*TABLES, *(["pdf"] if advise else PICTURES), "html"])
    (rule, settings), measures = _encounter(run), measures_of(run)
    for name in measures or ():
        # A system's own measure may show only at the end of a fight. The sweep checks those.
        if name not in (*rule.measures(), FIGHTS_WON) and not name.startswith("party_"):
            raise unknown("measure", name, rule.measures(), rule.name)
    single = Grid(rule, settings).size == 1
    as_sheet = run.format == "html" or (run.format == "pdf" and single)
    if as_sheet:
        _one_value_each(rule, settings, say("an encounter sheet"))
    if as_sheet or paper:
        from oddsmith.output.reports.pages import encounter_sheet
        from oddsmith.output.reports.typesetting.paper import checked_paper

        checked_paper(paper)
    advice = None
    if advise:
        run.refuse_a_condition("--advise")
        effort = replace(run.effort, trials=run.trials or ADVICE_TRIALS)
        advice = Advice(rule, _one_value_each(rule, settings, "--advise"), effort)
    found, results = fought(rule, settings, run.effort, measures)
    if as_sheet:
        with speaking(None, in_print=True):
            tables = tables_beside_a_fight(advice) if advice else ()
        return encounter_sheet(results, paper, run.format, tables, run.edition)
    frame, last = tidy(found), results[-1]
    answer = sweep_answer(frame, measures)

    def characters() -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(
            [
                found.grid.labels(cell) | row
                for cell, each in zip(found.cells_that_count, results, strict=True)
                for row in details_of(each).rows()
            ]
        )

    def listings() -> Sequence[Listing]:
        lead, *between, per_character = listings_of(last)
        if found.grid.size == 1:
            return [
                replace(
                    lead,
                    rows=[row for name, row in zip(last, lead.rows, strict=True) if name in found.measures],
                ),
                *between,
                per_character,
            ]
        (table,) = sweep_listings(frame, measures)
        return [
            replace(table, title=last.summary, notes=()),
            *between,
            replace(per_character, notes=table.notes),
        ]

    def figure(size: "Size | None" = None) -> "Figure":
        from oddsmith.output.plots.figures import fight_figure

        return fight_figure(last, size)

    if single:
        answer = replace(answer, listings=listings, figure=figure)
    document = answer.document
    extras: dict[str, Any] = {"summary": last.summary} if single else {}
    if single and last.plan:
        extras["plan"] = document_of(last.plan)
    answer = replace(
        answer,
        document=lambda: {**document(), **extras, "characters": characters()},
        more_sheets=lambda: {say("Characters"): characters()},
    )
    return _advised(answer, advice, run.format == "csv") if advice else answer
