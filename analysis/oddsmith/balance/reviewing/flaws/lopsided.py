"""Purchases that cost the same, and are not worth the same."""

from dataclasses import dataclass

import numpy as np

from oddsmith.balance.purchases import Purchase, on_offer, purchases, raised_by
from oddsmith.balance.reviewing.flaws.flaw import Chart, Flaw, both_states, sentences, what
from oddsmith.balance.subjects import Subject
from oddsmith.text import language
from oddsmith.text.counts import joined
from oddsmith.text.language import say, term

_LOPSIDED = 1.25


def _weighed(subject: Subject) -> tuple[str, bool, Purchase, list[Purchase], float]:
    """As `purchases`, and by how much the best buy passes what is fair beside the worst."""
    measure, event, start, options = purchases(subject, on_offer(subject), None)
    best, worst = options[0], options[-1]
    most, least = abs(best.value - start.value), abs(worst.value - start.value)
    fair = max(_LOPSIDED * least, least + 0.01 * (1 if event else abs(start.value)))
    excess = most - (best.noise + worst.noise + 2 * start.noise) - fair
    return measure, event, start, options, excess / most if excess > 0 else 0 if most else -1


@dataclass(eq=False)
class Lopsided(Flaw):
    @property
    def is_structural(self) -> bool:
        return len(raised_by(self.subject, str(self.parameter))) > 1

    def _gains(self, subject: Subject) -> dict[str, float]:
        _, _, start, options, _ = _weighed(subject)
        return {each.parameter: abs(each.value - start.value) for each in options}

    def title(self) -> str:
        (best, most), (_, second), *rest = self._gains(self.subject).items()
        if most > _LOPSIDED * second:
            return say("{best} is worth far more than anything else", best=term(best))
        return say("{worst} is a poor buy", worst=term(rest[-1][0]))

    def message(self) -> str:
        measure, event, start, (best, *others), _ = _weighed(self.subject)
        fed = list(map(term, raised_by(self.subject, best.parameter)))
        rest = (f"{language.figure(each.value, event, 0)} ({term(each.parameter)})" for each in others)
        (_, most), (_, second), *_ = self._gains(self.subject).items()
        why = say("they cost the same, so whoever buys {worst} is cheated", worst=term(others[-1].parameter))
        if most > _LOPSIDED * second > 0:
            why = say(
                "it is worth {times} times the next best and costs the same, so every player will buy it",
                times=language.number(most / second, 1),
            )
        text = say(
            "a point of {best} takes {what} from {start} to {most}, and a point of anything else to {rest}",
            best=term(best.parameter),
            what=what(measure, event),
            start=language.figure(start.value, event, 0),
            most=language.figure(best.value, event, 0),
            rest=language.listed(rest),
        )
        twice = say("{best} raises {fed} at once", best=term(best.parameter), fed=joined(fed))
        return sentences(twice * (len(fed) > 1), text, why)

    def left_in(self, changed: Subject) -> float:
        return np.inf if (excess := _weighed(changed)[-1]) < 0 else excess

    def outcome(self, fixed: Subject) -> str:
        event, gains = _weighed(fixed)[1], self._gains(fixed).values()
        least, most = (language.change(pick(gains), event) for pick in (min, max))
        if least == most:
            return say("every buy then brings {gain}", gain=most)
        return say("the worst buy then brings {least}, and the best {most}", least=least, most=most)

    def chart(self, fixed: Subject | None) -> Chart:
        measure, event, *_ = _weighed(self.subject)
        gains, after = self._gains(self.subject), fixed and self._gains(fixed)
        series = both_states(list(gains.values()), [after[name] for name in gains] if after else None)
        label = say("what it does to “{measure}”", measure=term(measure))
        return Chart(say("one more point of"), label, event, list(map(term, gains)), series, [0], bars=True)


def lopsided(subject: Subject) -> Flaw | None:
    if len(on_offer(subject)) < 2:
        return None
    measure, _, _, (best, *_, worst), excess = _weighed(subject)
    if excess <= 0:
        return None
    raised = raised_by(subject, best.parameter) | raised_by(subject, worst.parameter)
    where = {name: [value - 1, value] for name, value in raised.items()}
    return Lopsided("lopsided", subject, measure, best.parameter, where, "lopsided", excess)
