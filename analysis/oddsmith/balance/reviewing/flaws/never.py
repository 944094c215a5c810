"""An outcome that never happens, and a process that never ends, where no usual line shows it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from oddsmith.balance.reviewing.flaws.along_lines import stretch_of
from oddsmith.balance.reviewing.flaws.flaw import Flaw
from oddsmith.balance.reviewing.flaws.stretch import stretches_of
from oddsmith.balance.reviewing.lines import Line
from oddsmith.balance.subjects import Subject
from oddsmith.balance.wording import held, plain_settings, sentences
from oddsmith.engine.chance.outcomes import ROUNDING
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import say, term


def endless_further_out(subject: Subject, line: Line) -> Flaw | None:
    """The usual range may stop just short of where a process no longer ends, so look half as far again."""
    rule, name, steps = subject.rule, line.scale.parameter, line.scale.steps
    repeats = any(each.node_type.has_steps for each in (rule, *rule.builds_on))
    if not repeats or rule.aim or name not in subject.usual or not all(type(step) is int for step in steps):
        return None
    more = len(steps) // 2
    wider = [step for step in range(steps[0] - more, steps[-1] + more + 1) if subject.allows(name, step)]
    with suppress(OddsmithError):
        if subject.surface({name: [wider[0], wider[-1]]}).unresolved.max() > ROUNDING:
            line = replace(line, scale=replace(line.scale, steps=wider)).redrawn(subject)
            for first, last in stretches_of("endless", line):
                return stretch_of("endless", subject, line, first, last)
    return None


@dataclass(eq=False, kw_only=True)
class NeverHappens(Flaw):
    lines: Sequence[Line]

    def title(self) -> str:
        return say("“{measure}” never happens", measure=term(str(self.measure)))

    def message(self) -> str:
        return sentences(self.title(), say("at none of the usual values can any roll bring it about"))

    def _best(self, subject: Subject) -> float:
        centre = subject.surface({}).measure(str(self.measure), event=True)
        seen = [line.redrawn(subject).values.max() for line in self.lines]
        return float(max([centre.values.max(), *seen]))

    def left_in(self, changed: Subject) -> float:
        return float(not self._best(changed))

    def outcome(self, fixed: Subject) -> str:
        return say("its chance is then up to {chance}", chance=language.percent(self._best(fixed)))


@dataclass(eq=False)
class NeverEnds(Flaw):
    def title(self) -> str:
        return say("it may never end")

    def message(self) -> str:
        why = say(
            "with a chance of {chance}, the table keeps rolling for good", chance=language.percent(self.size)
        )
        return sentences(self.title() + held(self.where), why)

    def left_in(self, changed: Subject) -> float:
        chance = float(changed.surface({}).unresolved)
        return chance if chance > ROUNDING else 0

    def outcome(self, fixed: Subject) -> str:
        return say("it then always ends")


def throughout(subject: Subject, lines: Sequence[Line]) -> Iterator[Flaw]:
    """Events that never happen anywhere, and a rule without a line that does not end."""
    centre = subject.surface({})
    for rank, (measure, found) in enumerate(centre.measures.items()):
        own = [line for line in lines if line.measure == measure]
        may_happen = found.values.any() or found.noise.any()
        if found.event and not may_happen and not any(line.values.any() or line.noise.any() for line in own):
            central = list({line.scale.parameter: line for line in reversed(own)}.values())
            key = ("impossible", measure)
            yield NeverHappens(
                "impossible", subject, measure, None, {}, key, headline=rank == 0, lines=central
            )
    if not lines and centre.unresolved > ROUNDING:
        where = plain_settings(subject.at_centre())
        yield NeverEnds("endless", subject, None, None, where, key="endless", size=float(centre.unresolved))
