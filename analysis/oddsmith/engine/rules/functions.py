"""FunctionNode: what rules and processes that are written in plain Python have in common."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum
from functools import cached_property
from types import ModuleType
from typing import Any, TypeVar

from oddsmith.engine.calls.call import Call, active, within
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.conditions import has_conditions
from oddsmith.engine.calls.endings import (
    DOES_NOT_COUNT,
    RETURNED,
    Parts,
    Returned,
    absent_with_their_wholes,
    ending,
    event_name,
)
from oddsmith.engine.calls.error_location import is_ours
from oddsmith.engine.calls.freezing import Atoms
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.keys import SIMPLE, attributes_of
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.slips import refuse_dice_seen_early
from oddsmith.engine.chance.outcomes import STEPS, UNRESOLVED, Outcomes, visible
from oddsmith.engine.dice.node import Thrown, Word
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.audit import Audit, Mismatch
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.definition import Defined
from oddsmith.engine.rules.kernel import Kernel
from oddsmith.text.language import phrase
from oddsmith.text.spelling import unknown

Answer = TypeVar("Answer")


def _is_within(sought: Any, values: Iterable[Any]) -> bool:
    """Whether that very object is among the values, or in their items or attributes at any depth."""
    waiting, seen = list(values), set()
    while waiting:
        if (value := waiting.pop()) is sought:
            return True
        if (
            type(value) in SIMPLE
            or id(value) in seen
            or isinstance(value, Roll | type | ModuleType | Defined)
        ):
            continue
        seen.add(id(value))
        if isinstance(value, dict | list | tuple | deque):
            waiting += value.values() if isinstance(value, dict) else value
        waiting += attributes_of(value).values()
    return False


class FunctionNode(RuleNode):
    """A node whose function gets real values.

    It makes the kernels, and falls back to plain play if an audit fails.
    """

    takes_arrays = True

    @cached_property
    def atoms(self) -> Atoms:
        return Atoms()

    @cached_property
    def references(self) -> References | None:
        """What its function refers to now, since a notebook changes its tables between two questions.

        None for a built-in rule.
        """
        rule = self.rule
        if is_ours(rule.function):
            return None
        replacements = [other.function for other in rule.builds_on if other.source]
        start = [rule.start] if callable(rule.start) else []
        found = References([rule.function, *start, *replacements], self.settings | dict.fromkeys(self.dice))
        self.outer.run.note_code(found.helpers)
        if rule.aim and self.dice:
            refuse_dice_seen_early(
                rule.function, found, [name for name in self.dice if name in self.dice_of_a_call]
            )
        return found

    @cached_property
    def may_exclude(self) -> bool:  # type: ignore[override]
        """Whether a call may come to `given`."""
        known = self.outer.run.may_exclude
        if self.rule not in known:
            known[self.rule] = has_conditions(self.references or self.rule.references)
        return known[self.rule]

    @staticmethod
    def excluded(play: Play | None) -> Parts | None:
        """The result where a condition fails. Best play would play for the condition, and so has none."""
        return None if play and play.solved else DOES_NOT_COUNT

    @property
    def dice_of_a_call(self) -> Collection[str]:
        """The parameters that are thrown before each call of the function."""
        return self.dice

    def kernel(self, job: Job, changeable: Collection[str] | None = (), is_repeated: bool = False) -> Kernel:
        """A kernel for the job, which shares the rule's audit with all others of this question."""
        run = self.outer.run
        audit = run.audits.setdefault(self.rule, Audit()) if self.references else None
        kernel = Kernel(job, self.references, audit, changeable, is_repeated)
        kernel.is_plain |= self.rule in run.plain
        return kernel

    def audited(self, work: Callable[[], Answer]) -> Answer:
        """The answer of `work`; or, if that fails its audit, the one that it gives by plain play alone."""
        with within(self.rule):
            try:
                return work()
            except Mismatch:
                self.outer.run.plain.add(self.rule)
                note = phrase(
                    "{rule} was worked out by plain play, since a quicker way did not agree with it. The "
                    "figures hold.",
                    rule=self.rule.name,
                )
                self.usage().cautions[note] = None
                return work()

    # What a rule that throws this one gets.

    @cached_property
    def _returned(self) -> Returned | None:
        """Keeps what an inner rule returned.

        Built-in ones return nothing but numbers, which their measures tell.
        """
        return Returned(self.atoms) if self.is_inner and not is_ours(self.rule.function) else None

    def ending(self, call: Call, returned: Any) -> Parts:
        return ending(call, returned, self._returned, self._wholes)

    @cached_property
    def _wholes(self) -> dict[str, str]:
        """For the event of a word, and for a place of a tuple: the measure that it is a part of."""
        return {}

    def finished(self, cases: Outcomes) -> Outcomes:
        """A table of its endings, with what cannot be told from any one of them alone."""
        return absent_with_their_wholes(cases, self._wholes)

    @cached_property
    def scored(self) -> dict[str, None]:
        """The measures that its steps have been seen to score, in that order."""
        return {}

    def real_face(self, row: Mapping[str, Any]) -> Any:
        """What a rule that throws this one gets for a row of its outcomes: just what was returned."""
        if self._returned is None or RETURNED not in row or row.get(UNRESOLVED):
            return self.face(row)
        returned = self._returned.value(row)
        if self.has_steps:
            for name in self.scored:
                # The same total must be the same value, whichever others are in its table.
                total = row.get(name, 0)
                if returned.get(name, 0) is not None and (total or name in returned):
                    returned[name] = int(total) if float(total).is_integer() else total
            returned[STEPS] = row[STEPS]
        return self.as_thrown(None, returned, ())

    def as_thrown(self, call: Call | None, returned: Any, arguments: Collection[Any]) -> Any:
        """What was returned, as the caller gets it.

        A dict or a word can also be asked for a measure of another branch, but not the caller's own dict.
        Where the code could tell, a word and a global dict stay just as they are, too.
        """
        returned = call.settled(returned) if call else returned
        if self.outer.run.tell_copies and self._must_stay_itself(returned):
            return returned
        if type(returned) is dict and not _is_within(returned, arguments):
            return Thrown(self, returned)
        if type(returned) is str:
            returned = Word(returned)
            returned.node = self
        return returned

    def _must_stay_itself(self, returned: Any) -> bool:
        if type(returned) is not str:
            return self.references is not None and id(returned) in self.references.objects
        asked = (keys for user, keys in self.outer.run.tell_copies.items() if user is not self.rule.function)
        return not any(self.rule.may_return(key) for keys in asked for key in keys)

    def measure_in(self, row: Mapping[str, Any], name: str) -> Any:
        """One measure of a throw. That of another branch is 0, and a word's event says whether it came up."""
        has_arrays = any(hasattr(value, "dtype") for value in row.values())
        if name in row or is_ours(self.rule.function) or has_arrays:
            return super().measure_in(row, name)
        for measure, value in row.items():
            is_word = isinstance(value, str | Enum)
            if is_word and event_name(measure, str(getattr(value, "name", value))) == name:
                return True
        if self.rule.may_return(name) or name in self.scored:
            return False
        if self.holds_objects or self.rule in active.get():  # it cannot be worked out to see
            raise unknown("measure", name, visible(row), repr(self))
        return super().measure_in(row, name)
