"""Sliders for any rule, in Jupyter."""

import html
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oddsmith.engine import Roll
from oddsmith.engine.rolls import node_of
from oddsmith.engine.rules.parameters import Parameter
from oddsmith.engine.running.obtaining import obtain
from oddsmith.engine.running.simulation import Effort
from oddsmith.errors import OddsmithError, UnresolvedWarning
from oddsmith.output.stops import is_number, python_values
from oddsmith.sweeps import condition_or_parameter
from oddsmith.sweeps.grid import as_rule, listed
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import listings_of

MOST_STOPS = 10_000
_AROUND = 6


def _stops(parameter: Parameter) -> list[Any]:
    """The usual values and the default; for a number without any, a few each way."""
    default = [] if parameter.required else [parameter.default]
    if parameter.usual:
        stops = [*parameter.usual, *(each for each in default if each not in parameter.usual)]
        return sorted(stops) if all(map(is_number, stops)) and not parameter.is_reading else stops
    if parameter.required:
        return list(range(2 * _AROUND + 1))
    if type(parameter.default) in (int, float):
        step = 1 if type(parameter.default) is int else 0.1
        return [round(parameter.default + step * each, 10) for each in range(-_AROUND, _AROUND + 1)]
    return default


def explore(
    rule: Any, /, *, given: str | None = None, lang: str | None = None, seed: int | None = None, **ranges: Any
) -> Any:
    """A widget with a control for each parameter and reading, and the odds under it.

    `ranges` gives a control its values, or fixes a parameter. `given` is a condition, as in `sweep`.
    It needs the extra `oddsmith[notebooks]`.
    """
    try:
        import ipywidgets

        from oddsmith.output.controls import Choice, NumberSlider
    except ImportError:
        raise OddsmithError(
            say('explore needs ipywidgets; install it with pip install ".[notebooks]"')
        ) from None
    found, preset = as_rule(rule)
    condition, ranges = condition_or_parameter(given, ranges, found)
    stops = {found.parameter(name).name: listed(name, values) for name, values in (preset | ranges).items()}
    effort, fixed, controls = Effort.checked(seed=seed, given=condition), {}, {}
    with language.speaking(lang):
        lang = language.current()
        for name, each in found.parameters.items():
            if name not in stops and (isinstance(each.default, Roll | None) or each.is_constant):
                continue
            if len(stops.get(name, ())) > MOST_STOPS:
                raise OddsmithError(
                    say(
                        "a slider is limited to {limit} values, and {name} has more",
                        limit=language.count(MOST_STOPS),
                        name=name,
                    )
                )
            values = python_values(stops[name]) if name in stops else _stops(each)
            if len(values) == 1:
                fixed[name] = values[0]
                continue
            slides = all(map(is_number, values)) and not each.is_reading
            start = len(values) // 2 if slides else 0
            with suppress(ValueError):
                start = list(map(repr, values)).index(repr(each.default))
            controls[name] = (NumberSlider if slides else Choice)(language.term(name), values, start)
    odds = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")  # JupyterLab's look for tables

    def update(_: object = None) -> None:
        with language.speaking(lang), warnings.catch_warnings(action="ignore", category=UnresolvedWarning):
            try:
                values = fixed | {name: control.chosen() for name, control in controls.items()}
                # Anew each time, since a fight's tables serve one question.
                result = obtain(node_of(as_rule(rule)[0](**values)), effort)
            except OddsmithError as error:
                odds.value = f'<pre class="oddsmith-error">{html.escape(str(error))}</pre>'
                return
            for control in controls.values():
                control.accept()
            page = result._repr_html_()
            if quantities := [each for name, each in result.items() if not each.is_event and name != "value"]:
                page += replace(listings_of(quantities[0])[0], title="", notes=()).html()
            odds.value = page

    for control in controls.values():
        control.on_change(update)
    update()
    return ipywidgets.VBox([*controls.values(), odds])
