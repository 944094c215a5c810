"""The commands table, plot and odds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from oddsmith.answers.answer import PICTURES, TABLES, TABLES_OR_PAGE, Answer
from oddsmith.answers.run import Run
from oddsmith.answers.subjects import one_rule
from oddsmith.engine import Distribution
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.notation import Formula
from oddsmith.engine.results import histograms as histogram
from oddsmith.engine.results.provenance import account_columns, provenance_of
from oddsmith.engine.rules.formulas import formula_rule
from oddsmith.errors import OddsmithError
from oddsmith.inputs.names import rules_of
from oddsmith.output.tables import sweep_listings
from oddsmith.output.words import words_in
from oddsmith.sweeps import distributions, evaluate, reading, run_sweep
from oddsmith.sweeps.frames import tidy, tidy_extremes, tidy_pieces
from oddsmith.sweeps.grid import Grid
from oddsmith.text.language import say, translated
from oddsmith.text.spelling import unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from oddsmith.output.plots.style import Size

Cells = Sequence[tuple[dict[str, Any], Distribution]]


def _remarks(remarks: Sequence[str]) -> dict[str, list[str]]:
    return {"remarks": [translated(each) for each in remarks]} if remarks else {}


def _words_in_a_grid(frame: "pd.DataFrame") -> list[str]:
    """Where two parameters take up a table's axes, it has one measure. Each word needs such a table."""
    return words_in(frame) if len(reading.swept(frame)) > 1 else []


def sweep_answer(
    frame: "pd.DataFrame",
    measures: Sequence[str] | None = None,
    kind: str | None = None,
    x: str | None = None,
) -> Answer:
    def figure(size: "Size | None" = None) -> "Figure":
        from oddsmith.output.plots.figures import sweep_figure

        return sweep_figure(frame, measures[0] if measures else None, kind, x, size)

    columns = reading.VARIANT if reading.VARIANT in frame and len(reading.swept(frame)) <= 2 else None
    return Answer(
        lambda: sweep_listings(frame, measures or _words_in_a_grid(frame), columns=columns),
        lambda: frame,
        lambda: (
            {name: frame.attrs[name] for name in ("rule", "readings", "seed")}
            | {"assumptions": list(map(translated, frame.attrs["assumptions"]))}
            | _remarks(frame.attrs.get("remarks", ()))
            | ({"given": frame.attrs["given"]} if "given" in frame.attrs else {})
            | {"rows": frame}
        ),
        lambda: reading.notes(frame),
        figure,
        needs_seed=frame.attrs["seed"] is not None,
    )


def _outcomes(found: Distribution) -> "pd.DataFrame":
    frame = found.to_frame()
    return frame.astype({"outcome": int}) if found.is_event else frame


def _record(found: Distribution) -> dict[str, Any]:
    how = {
        name: getattr(found, name)
        for name in ("measure", "mean", "std", "method", "trials", "seed", "unresolved", "readings")
    }
    account = account_columns(provenance_of(found).premise, provenance_of(found).applies.get(found.measure))
    outcomes = _outcomes(found).drop(columns=["method", "trials", "unresolved", *account])
    return {
        "rule": provenance_of(found).rule,
        **how,
        **account,
        "low": found.interval[0],
        "high": found.interval[1],
        "assumptions": list(map(translated, provenance_of(found).assumptions)),
        **_remarks(provenance_of(found).remarks),
        "outcomes": outcomes,
    }


def distribution_answer(cells: Cells, chance: str = histogram.EXACTLY) -> Answer:
    found = [each for _, each in cells]

    def frame() -> "pd.DataFrame":
        import pandas as pd

        parts = [_outcomes(each).assign(**at, measure=each.measure) for at, each in cells]
        leading = [*dict.fromkeys(name for at, _ in cells for name in at), "measure"]
        whole = pd.concat(parts, ignore_index=True)
        return whole[[*leading, *(name for name in whole if name not in leading)]]

    def document() -> dict[str, Any]:
        records = [at | _record(each) for at, each in cells]
        return records[0] if len(records) == 1 else {"distributions": records}

    def figure(size: "Size | None" = None) -> "Figure":
        from oddsmith.output.plots.figures import distribution_figure

        return distribution_figure(found, histogram.short_names(found), size, chance)

    return Answer(
        lambda: [histogram.side_by_side(found, chance)],
        frame,
        document,
        lambda: histogram.shared_notes(found),
        figure,
        needs_seed=any(each.trials for each in found),
    )


def checked_kind(kind: str | None) -> None:
    if kind not in (None, "lines", "heatmap"):
        raise unknown("kind of plot", kind, ["lines", "heatmap"])


def measures_of(run: Run) -> list[str] | None:
    return [name.strip() for each in run.request.measure for name in each.split(",")] or None


def table(run: Run) -> Answer:
    run.expect(TABLES_OR_PAGE)
    settings, rule, measures = run.settings(), one_rule(run), measures_of(run)
    run.check_size(rule, settings)
    if run.request.distribution:
        return distribution_answer(distributions(rule, settings, run.effort, run.request.distribution))
    found = evaluate(rule, settings, run.effort, measures)
    if found.grid.size == 1:
        found.require_a_case()
    if run.format in ("csv", "json"):  # the whole frame takes several times the memory of its numbers
        return replace(sweep_answer(tidy_extremes(found)), pieces=lambda: tidy_pieces(found))
    answer = sweep_answer(frame := tidy(found), measures)
    if found.grid.size > 1 or (not measures and words_in(frame)):
        return answer

    def figure(size: "Size | None" = None) -> "Figure":
        """One cell has no curve. It has a distribution, as in `plot`."""
        from oddsmith.output.plots.figures import distribution_figure

        ((_, whole),) = distributions(rule, settings, run.effort, measures[0] if measures else None)
        return distribution_figure([whole], histogram.short_names([whole]), size)

    return replace(answer, figure=figure)


def plot(run: Run) -> Answer:
    asked = run.request
    whole = asked.kind == "distribution" or asked.distribution is not None
    checked_kind(None if whole else asked.kind)
    settings, rule = run.settings(), one_rule(run)
    grid = Grid(rule, settings)
    run.check_size(rule, settings)
    run.expect(PICTURES)
    if whole or (grid.size == 1 and asked.kind is None):
        measure = asked.distribution or asked.one_measure
        found = distributions(rule, settings, run.effort, measure)
        may_be_a_word = not (whole or measure) and found[0][1].is_event
        if may_be_a_word and words_in(frame := run_sweep(rule, settings, run.effort)):
            return sweep_answer(frame)
        return distribution_answer(found)
    frame = run_sweep(rule, settings, run.effort, asked.one_measure)
    return sweep_answer(frame, asked.measure, asked.kind, asked.x)


def odds(run: Run) -> Answer:
    run.expect([*TABLES, *PICTURES])
    settings, chance = run.settings(), run.request.chance or histogram.EXACTLY
    if chance not in histogram.CHANCES:
        raise unknown("value", chance, histogram.CHANCES, "--chance")
    formulas = [Formula(each, run.request.dialect) for each in run.request.names]
    if not formulas:
        raise OddsmithError(say('give some dice notation, such as "2d6+1"'))
    if run.edition:  # notation has no rules to change, but may name the game's numbers
        numbers = {
            n: v for rule in rules_of(run.edition) for n, v in rule.constants.items() if type(v) is int
        }
        settings = {n: numbers[n] for each in formulas for n in each.names if n in numbers} | settings
    for name in settings:
        if name not in (names := dict.fromkeys(name for each in formulas for name in each.names)):
            raise unknown("name", name, names)
    cases = [(each, {name: settings[name] for name in settings if name in each.names}) for each in formulas]
    for formula, own in cases:
        formula.require(own)
        run.check_size(formula_rule(formula, list(settings)), settings)
    has_range = any(Grid(formula_rule(formula), own).size > 1 for formula, own in cases)
    if run.request.chance or not has_range:
        cells = [
            ({"expression": provenance_of(found).rule} | (at if has_range else {}), found)
            for formula, own in cases
            for at, found in distributions(formula_rule(formula), own, run.effort, None)
        ]
        if not (has_range and all(found.is_event for _, found in cells)):  # yes or no has no "at least"
            return distribution_answer(cells, chance)
    frames = [run_sweep(formula_rule(formula, list(settings)), settings, run.effort) for formula in formulas]
    if len(frames) == 1:
        return sweep_answer(frames[0])
    frame = _stacked(frames)
    return sweep_answer(frame, sorted(reading.measures(frame), key=VALUE.__eq__))  # checks are plotted first


def _stacked(frames: Sequence["pd.DataFrame"]) -> "pd.DataFrame":
    """Several rolls in one sweep. Beside sums, checks have a measure of their own, which is a chance."""
    import pandas as pd

    are_checks = [bool(reading.events(part)) for part in frames]
    of_checks = VALUE if all(are_checks) else "success"
    parts = [
        part.assign(measure=of_checks if is_check else VALUE, **{reading.VARIANT: part.attrs["rule"]})
        for part, is_check in zip(frames, are_checks, strict=True)
    ]
    frame = pd.concat(parts, ignore_index=True)
    frame.insert(len(reading.parameters(frames[0])), reading.VARIANT, frame.pop(reading.VARIANT))
    seeds = [part.attrs["seed"] for part in frames if part.attrs["seed"] is not None]
    frame.attrs = frames[0].attrs | {
        "rule": "",
        "events": [of_checks] * any(are_checks),
        "seed": seeds[0] if seeds else None,
        "cut_off": any(part.attrs["cut_off"] for part in frames),
        "remarks": [text for part in frames for text in part.attrs["remarks"]],
    }
    return frame
