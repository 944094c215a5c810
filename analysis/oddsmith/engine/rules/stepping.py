"""Calling a process's functions: its start, and a step from many states at once."""

import inspect
import math
import sys
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import Call
from oddsmith.engine.calls.cases import Cases, Cells, Form, Rows, parts_of, value_of
from oddsmith.engine.calls.choosing import Play
from oddsmith.engine.calls.endings import DOES_NOT_COUNT, ENDING, WIDEST, Parts, is_ending, names_in
from oddsmith.engine.calls.error_location import RuleError, at_line
from oddsmith.engine.calls.freezing import Freezer, ObjectKind, Shape, Unfreezable, frozen, thawed
from oddsmith.engine.calls.identity import line_that_tells_copies, repeated_record
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.plainly import played, repeated
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.results import Batch, Results
from oddsmith.engine.calls.scoring import Scored, with_scores
from oddsmith.engine.calls.slips import refuse_shared_dice
from oddsmith.engine.calls.sources import Odds, Source
from oddsmith.engine.chance.budget import common
from oddsmith.engine.chance.graph import Leaves
from oddsmith.engine.chance.outcomes import CUT_OFF, STEPS, UNRESOLVED, VALUE, Array
from oddsmith.engine.rolls import Roll
from oddsmith.engine.rules.functions import FunctionNode
from oddsmith.engine.rules.kernel import Kernel
from oddsmith.engine.rules.signatures import names_taken_by
from oddsmith.errors import OddsmithError, quoted
from oddsmith.text.language import count, say

MAX_STATE_BYTES = 4096
_BYTES_PER_PART = 8
# A start whose condition fails leads to this state, whose one step ends as not counting.
_NO_START = Form((tuple, "no start"), ())
_MOST_STARTS = 1000


class Done:
    """What the step of a process returns to end it.

    Parameters
    ----------
    value : optional
        The one measure, which is then called "value".
    **measures
        The measures by name, as a rule would return them. None is needed if the steps have called `score`.

    Examples
    --------
    >>> from oddsmith import Done, d, process
    >>> @process(start=0)
    ... def first_to_ten(total):
    ...     total += d(6).throw()
    ...     return Done(exactly=total == 10) if total >= 10 else total
    >>> round(first_to_ten().exact()["exactly"].mean, 3)
    0.289
    """

    __slots__ = ("_measures",)

    def __init__(self, value: Any = None, /, **measures: Any) -> None:
        if STEPS in measures:
            raise OddsmithError(say("a process counts 'steps' itself; call this measure something else"))
        self._measures = measures if value is None else {VALUE: value, **measures}

    def __repr__(self) -> str:
        return f"Done({', '.join(f'{name}={value!r}' for name, value in self._measures.items())})"


def _classes_in(shape: Shape) -> Iterator[type | None]:
    """The class of each part of a shape, or None for a leaf."""
    waiting = [shape]
    while waiting:
        if type(part := waiting.pop()) is tuple:
            waiting += part[1:]
            yield part[0].cls if type(part[0]) is ObjectKind else part[0]
        else:
            yield None


def _is_state(shape: Shape, atoms: Iterable[Any]) -> bool:
    """Whether a value of this shape and these atoms is a state, and one that nothing is wrong with."""
    classes = list(_classes_in(shape))
    if Done in classes or Roll in classes or len(classes) * _BYTES_PER_PART > MAX_STATE_BYTES:
        return False
    for atom in atoms:
        if type(atom) is Roll or (atom is None and shape is None) or _is_too_large(atom):
            return False
    return True


def _is_too_large(atom: Any) -> bool:
    return isinstance(atom, int | str | tuple | frozenset) and sys.getsizeof(atom) > MAX_STATE_BYTES


def _unfinished(unresolved_reason: int) -> Parts:
    return (ENDING, (UNRESOLVED,), int), (unresolved_reason,)


class Stepper:
    """Calls a process's start and step through a kernel for each.

    With `cases`, the dice among the arguments are not thrown: each state goes with all their faces. The
    settings that are `swept` come with each state, in front of its own numbers.
    """

    def __init__(
        self,
        node: FunctionNode,
        cases: Sequence[Source] = (),
        play: Play | None = None,
        swept: Sequence[str] = (),
    ) -> None:
        self._node, self.scope = node, node.entered()
        self._play, self._swept = play or node.play, tuple(swept)
        sizes = [source.size for source in cases]
        picks = np.indices(sizes).reshape(len(cases), math.prod(sizes))
        faces = [source.columns[VALUE].take(rows) for source, rows in zip(cases, picks, strict=True)]
        self._faces = Cases.of_numbers(dict(zip(node.dice, faces, strict=False)), math.prod(sizes))
        settings = {
            name: common(value) if isinstance(value, Cells) else value
            for name, value in node.settings.items()
            if name not in swept
        }
        rule, taken = node.rule, names_taken_by(node.rule.start)
        self._state_name = names_taken_by(rule.function)[0]
        self._tells_copies = node.references and line_that_tells_copies(node.references.helpers)
        if node.references:
            refuse_shared_dice(rule.function, [name for name in taken if name in node.dice])
        job = Job(
            rule.function,
            self.scope,
            self._finish,
            node.atoms,
            settings,
            {} if cases else node.dice,
            self._play,
        )
        job.is_state, job.excluded, job.has_scores = _is_state, node.excluded(self._play), True
        self._kernel = node.kernel(job, is_repeated=True)
        start = rule.start if inspect.isfunction(rule.start) else self._copy_of_start
        fixed = {name: settings[name] for name in taken if name in settings}
        dice = {name: node.dice[name] for name in taken if name in node.dice}
        excluded = job.excluded and (_NO_START, ())
        self._start = node.kernel(
            replace(job, function=start, fixed=fixed, dice=dice, excluded=excluded, has_scores=False)
        )
        self._start.is_plain |= not inspect.isfunction(rule.start)
        self._taken_by_start = taken
        self._forms: set[Any] = set()  # of the states that have been checked
        self._flat_forms: dict[tuple[type, ...], Form] = {}  # of plain tuples of numbers, by their types
        self.measures: dict[str, None] = {}  # in the order in which they were met
        self.lost = 0.0

    def _copy_of_start(self) -> Any:
        start = self._node.rule.start
        try:
            shape, leaves = frozen(start, self._node.atoms)
        except Unfreezable:
            return start
        return thawed(shape, iter(leaves), [])

    def _finish(self, call: Call, returned: Any) -> Parts:
        if type(returned) is tuple and not call.scores and not call.unresolved_reason:
            form = self._flat_forms.get((*map(type, returned),))
            if form and sum(map(abs, returned)) < WIDEST:  # as after most steps
                return form, returned
        parts = self._result(call, returned)
        return with_scores(parts, call.scores) if call.scores else parts

    def _result(self, call: Call, returned: Any) -> Parts:
        if type(returned) is Done:
            found = self._node.ending(call, returned._measures)
        else:
            found = self._state(call.value_of(returned) if isinstance(returned, Roll) else returned)
        # A step whose own dice never came to an end does not end either.
        return _unfinished(call.unresolved_reason) if call.unresolved_reason else found

    def _state(self, state: Any) -> Parts:
        """A state's form and numbers. Each new form is checked."""
        atoms = self._node.atoms
        if self._tells_copies and (record := repeated_record(state)):
            cause = say(
                "the state holds the tuple {value} in two places, and each step gets a copy, in which `is` "
                "would take them for two. Keep its index in the state, or use a dataclass",
                value=quoted(record),
            )
            raise RuleError(at_line(*self._tells_copies, cause))
        try:
            form, numbers = parts_of(state, atoms)
        except Unfreezable:
            raise _no_state(state, Freezer(atoms)) from None
        if form not in self._forms or object in form.types:
            coded = [
                atoms.values[number]
                for number, kind in zip(numbers, form.types, strict=True)
                if kind is object
            ]
            if not _is_state(form.shape, coded):
                raise _no_state(state, Freezer(atoms))
            self._forms.add(form)
            if numbers is state:
                self._flat_forms[form.types] = form
        return form, numbers

    @property
    def cases(self) -> int:
        """How many combinations of faces each state is stepped from with."""
        return self._faces.size

    @property
    def takes_shortcuts(self) -> bool:
        return self._kernel.takes_shortcuts

    def starts(self, thrower: Odds | PlainPlay, size: int = 1, swept: Sequence[Array] = ()) -> Results:
        """The first states, for so many cells or trials. `swept` has their values of the swept settings."""
        given = {
            name: values
            for name, values in zip(self._swept, swept, strict=True)
            if name in self._taken_by_start
        }
        found = _run(
            self._start,
            thrower,
            Cases.of_numbers(given, size)._replace(cells=np.arange(size) if swept else None),
        )
        if any(map(is_ending, found.forms())):
            raise OddsmithError(
                say("{rule}: start must give a state, not Done(...)", rule=self._node.rule.name)
            )
        return found

    def step(
        self, thrower: Odds | PlainPlay, form: Form, states: Rows, cells: Array | None = None
    ) -> Results:
        """Take one step from each of these states.

        An origin is a state's place times `cases`, plus the number of the case.
        """
        if form == _NO_START:
            found, size = Results(), states.size * self.cases
            found.batches = [Batch(DOES_NOT_COUNT[0], np.arange(size), [np.ones(size, bool)], np.ones(size))]
            return found
        return self._noted(_run(self._kernel, thrower, self._cases(form, states)._replace(cells=cells)))

    def _noted(self, found: Results) -> Results:
        """A step's results with their scores apart, once their measures are noted."""
        forms = found.forms()
        if Scored in map(type, forms):
            found.batches = [batch.with_scores_apart() for batch in found.as_batches()]
            self._node.scored.update(dict.fromkeys(name for batch in found.batches for name in batch.scores))
        self.lost = max(self.lost, found.lost)
        if any(name not in self.measures for form in forms for name in names_in(form) or ()):
            self.measures |= dict.fromkeys(found.measures())
        return found

    def _cases(self, form: Form, states: Rows) -> Cases:
        """The step's arguments: each state, with each combination of faces."""
        faces, names, types = self._faces, self._swept, form.types
        if names:
            types = Cases.of_numbers(dict(zip(names, states.columns, strict=False)), 0).form.types + types
        if faces.names:
            states = faces.numbers.before_each_of(states)
            names, types = faces.names + names, faces.form.types + types
        return Cases(
            (*names, self._state_name), Form((tuple, *[None] * len(names), form.shape), types), states
        )

    def one_trial(self, play: PlainPlay, traps: Mapping[Any, Container[Leaves]]) -> Iterator[Parts]:
        """Play one trial, and yield the states that it comes through until it ends or is trapped."""
        ((form, numbers),) = played(self._start.job, play, Cases.of_numbers({}, 1), [0])
        while not is_ending(form) and form != _NO_START and numbers not in traps.get(form, ()):
            yield form, numbers
            ((form, numbers),) = played(self._kernel.job, play, self._cases(form, Rows.of([numbers])), [0])
            if type(form) is Scored:
                form, numbers = form.form, numbers[: -len(form.names)]

    def played_through(self, play: PlainPlay, trials: int, most_steps: int) -> Results:
        """Plain play from the start to the end, with the state as it is. An origin is a number of steps."""
        first, step = self._keeping_the_state(self._start.job), self._keeping_the_state(self._kernel.job)

        def trial(_: int) -> tuple[int, Parts]:
            state, end = first.played(play, {})
            return (0, end) if end else self._to_the_end(step, play, state, {}, range(most_steps))

        for _ in range(_MOST_STARTS):  # the step is vetted on a first state
            ((form, numbers),) = played(self._start.job, play, Cases.of_numbers({}, 1), [0])
            if form != _NO_START:
                return self._kernel.repeated(play, trials, trial, self._cases(form, Rows.of([numbers])))
        return repeated(self._kernel.job, play, trials, trial)

    def played_on(self, play: PlainPlay, going: Batch, steps: range) -> Results:
        """The same for trials that are under way, with a row for each. `steps` are those that are left."""
        states, step = Rows(going.leaves, len(going.weights)), self._keeping_the_state(self._kernel.job)

        def trial(row: int) -> tuple[int, Parts]:
            state = value_of(going.form, states.row(row), self._node.atoms)
            totals = {name: float(so_far[row]) for name, so_far in going.scores.items()}
            return self._to_the_end(step, play, state, totals, steps)

        return self._kernel.repeated(play, states.size, trial, self._cases(going.form, states))

    def _to_the_end(
        self, step: Job, play: PlainPlay, state: Any, totals: dict[str, float], steps: range
    ) -> tuple[int, Parts]:
        """Play one trial on from the state. Returns its number of steps, and its ending with the `totals`."""
        for taken in steps:
            play.begin()
            state, end = step.played(play, {self._state_name: state})
            for name, amount in play.scores.items() if play.scores else ():
                totals[name] = totals.get(name, 0.0) + amount
            if end:
                return taken + 1, with_scores(end, totals)
        return steps.stop, with_scores(_unfinished(CUT_OFF), totals)

    def _keeping_the_state(self, job: Job) -> Job:
        """The job, with a pair as its result: the state as it is, or else the parts of an ending."""

        def finish(call: Call, returned: Any) -> Any:
            if type(returned) is Done or call.unresolved_reason or returned is None:
                return None, self._result(call, returned)
            return call.value_of(returned) if isinstance(returned, Roll) else returned, None

        excluded: Any = None, DOES_NOT_COUNT
        return replace(job, finish=finish, excluded=excluded)


def _run(kernel: Kernel, thrower: Odds | PlainPlay, cases: Cases) -> Results:
    return kernel.odds(thrower, cases) if isinstance(thrower, Odds) else kernel.trials(thrower, cases)


def _no_state(state: Any, freezer: Freezer) -> OddsmithError:
    """The error that says why this is no state."""
    if state is None:
        return OddsmithError(say("the step returned None; every branch must return a state or Done(...)"))
    try:
        freezer.shape(state)
    except (Unfreezable, RecursionError):
        if len(freezer.leaves) * _BYTES_PER_PART < MAX_STATE_BYTES and not isinstance(state, tuple | list):
            return OddsmithError(
                say(
                    "a state is made of numbers, words, tuples, lists, dicts and objects, unlike {value}",
                    value=quoted(state),
                )
            )
    for part in (*freezer.leaves, *freezer.objects):
        if isinstance(part, Roll):
            return OddsmithError(
                say(
                    "the state holds {roll}, which has not been rolled yet. Write .throw() after it",
                    roll=repr(part),
                )
            )
        if isinstance(part, Done):
            return OddsmithError(say("Done(...) is returned by itself, and not as a part of the state"))
    return OddsmithError(
        say("the state keeps growing, past the limit of {limit} bytes", limit=count(MAX_STATE_BYTES))
    )
