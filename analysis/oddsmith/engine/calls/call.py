"""One call of a rule's function: what it is told when it asks for a throw, and the slips it may make.

A roll can be used in two ways. `roll.throw()` throws it anew each time. `roll["hit"]` *looks* at it: it is
thrown once, and later looks in that call see the same throw. To mix the two is refused, since the writer may
have meant either.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from oddsmith.engine.calls.error_location import RuleError, at_line
from oddsmith.engine.calls.slips import changed_for_another_rule, may_fill
from oddsmith.engine.calls.snapshots import Snapshot
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.arithmetic import Calculation
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.faces import Symbols
from oddsmith.engine.dice.node import Node, Thrown
from oddsmith.engine.rolls import Roll, family_of, node_of
from oddsmith.errors import OddsmithError
from oddsmith.text.language import count, say

MOST_THROWS = 100_000  # in one call
DEEPEST = 200  # rules within rules
_LEVELS_THAT_FIT, _FRAMES_PER_LEVEL = 8, 40  # of Python's stack
# How often a rule is called for a throw in which its condition holds: before one is drawn from its odds,
# and where it has none, since it may change its arguments.
_ATTEMPTS, _MOST_ATTEMPTS = 200, 100_000
THROWN, _LOOKED_INTO = "thrown", "looked into"
# The rules that are being played or worked out, the outermost first.
active: ContextVar[tuple[Any, ...]] = ContextVar("active", default=())


class Interrupt(BaseException):
    """Carries an error of the engine's past the function's own handlers."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class Excluded(BaseException):
    """A condition of `given` has failed, so the call goes no further."""


class Unscored(BaseException):
    """`score` was called where no scores are kept."""


class Look(NamedTuple):
    """The one throw of a roll that is asked for its measures, and where in the code each was asked for."""

    face: Any
    asked: tuple[tuple[str, str, int, int], ...] = ()  # the measure, file, line and instruction


@contextmanager
def deeper(depth: int) -> Iterator[None]:
    """Let Python's stack grow meanwhile, since one level of a user's recursion takes many of ours."""
    limit = sys.getrecursionlimit()
    if is_deep := depth > _LEVELS_THAT_FIT:
        sys.setrecursionlimit(limit + _FRAMES_PER_LEVEL)
    try:
        yield
    finally:
        if is_deep:
            sys.setrecursionlimit(limit)


@contextmanager
def within(rule: Any) -> Iterator[None]:
    """Count the rule as active meanwhile, and refuse it if rules are nested too deeply."""
    if len(outer := active.get()) >= DEEPEST:
        raise OddsmithError(
            say("rules call each other more than {limit} deep; write it as a @process", limit=DEEPEST)
        )
    token = active.set((*outer, rule))
    try:
        with deeper(len(outer)):
            yield
    finally:
        active.reset(token)


def too_many_throws() -> OddsmithError:
    return OddsmithError(
        say("one call makes more than {limit} rolls; write a loop as a @process", limit=count(MOST_THROWS))
    )


def hidden_condition(node: Node) -> OddsmithError:
    return OddsmithError(
        say(
            "{rule} comes to given() in a way that its code does not show. Import given at the top of the "
            "file, and call it by that name",
            rule=node.rules[0].name,
        )
    )


def no_condition_here(has_choices: bool) -> OddsmithError:
    if has_choices:
        return OddsmithError(
            say(
                "given() cannot be used where best play is worked out, since the player would then play for "
                "the condition. Report it as a measure and ask with --given, or put it into a rule of its "
                "own and throw that"
            )
        )
    return OddsmithError(
        say(
            "given() cannot be used directly in a hook. Put it into a rule of its own and throw that, or ask "
            "of the whole fight with --given"
        )
    )


class Call:
    """Answers the throws of a function while it runs.

    A subclass says in `draw` what a node shows. One object serves many calls, and `begin` readies it for the
    next.
    """

    vectorised = False
    is_trusted = False  # whether the function is built in, so that nothing watches over the rules it throws
    upwards = False  # the order in which outcomes are gone through, which decides what is met first
    outside: Snapshot | None = None  # all that the function refers to, as it was before any call
    play: Any = None  # how `choose` is answered, if the rule has an aim

    def __init__(self, scope: Surroundings) -> None:
        self.scope = scope
        self.begin()

    def begin(self) -> None:
        self.unresolved_reason = 0  # not 0 once it has thrown something that never came to an end
        self.scores: dict[str, float] | None = None  # those of this step, if it is a process's
        # What has broken the call off, in case a bare `except:` of the user's lets it go on all the same.
        self.broken_off: BaseException | None = None
        self.token = object()  # marks the rolls that this call makes, which remember their own use
        self._uses: dict[int, tuple[Roll, Any]] = {}  # of the rolls from outside it, by their ids

    def draw(self, node: Node) -> Any:
        """A face of a node that is thrown whole, without a call of any function."""
        raise NotImplementedError

    def calls(self, node: Node) -> bool:
        """Whether this node of a rule is thrown by calling its function. Built-in rules need not be."""
        return node.is_callable and (node.holds_objects or not (self.is_trusted or node.rules[0].game))

    def decide(self, question: Any) -> int:
        """The option that this call goes on with, while best play is being worked out."""
        raise NotImplementedError

    def given(self, condition: Any) -> None:
        """Break the call off unless the condition holds."""
        if not condition:
            self.broken_off = Excluded()
            raise self.broken_off

    def note_break(self, error: BaseException) -> None:
        """Remember it if it is one of the engine's own signals, which a bare `except:` would swallow."""
        if not isinstance(error, Exception):
            self.broken_off = self.broken_off or error

    def unless_broken_off(self, returned: Any) -> Any:
        """What the function returned, unless it went on only because it caught our own exception."""
        if self.broken_off:
            raise self.broken_off
        return returned

    def face(self, node: Node) -> Any:
        """What a throw of the node gives. To throw a rule is to call it."""
        if node.rules:
            node = node.under(self.scope)
            if isinstance(node, Measure) and node.holds_objects:
                return self.measure_of(node.source, self.face(node.source), node.measure)
            if isinstance(node, Calculation) and node.holds_objects:
                values = [self.measure_of(term, self.face(term), VALUE) for term in node.terms]
                return node.calculated(list(map(np.asarray, values))).item()
        is_called = node.rules and (self._sees_a_change(node) or self.calls(node))
        face = self._called(node) if is_called else self.draw(node)
        return _as_numpy(face) if self.vectorised else face

    def _sees_a_change(self, node: Node) -> bool:
        """Whether the rule reads something outside that has been changed for it, so that its odds are others.

        It must then be called, and is refused if it cannot be.
        """
        if not self.outside or all(rule.game for rule in node.rules) or self.outside.is_intact():
            return False
        readers = [rule.references for rule in node.rules]
        changes = self.outside.changes_seen_by(readers)
        for store, mention in () if node.is_callable else changes:
            is_a_memo = self.outside.has_only_grown(store) and any(may_fill(one, store) for one in readers)
            if not is_a_memo:
                raise Interrupt(changed_for_another_rule(mention))
        return bool(changes) and node.is_callable

    def _called(self, node: Node) -> Any:
        """A throw of a rule in which its conditions hold. It is called again until they do."""
        if not node.may_exclude:
            try:
                return self._called_once(node)
            except Excluded:
                if node.holds_objects:
                    raise hidden_condition(node) from None
        unresolved_reason, restore = self.unresolved_reason, node.restorer()
        for _ in range(_MOST_ATTEMPTS if node.holds_objects else _ATTEMPTS):
            try:
                return self._called_once(node)
            except Excluded:
                self.unresolved_reason = unresolved_reason
                restore()
        if node.holds_objects:
            raise node.holds_too_rarely(_MOST_ATTEMPTS)
        return self.drawn_whole(node)

    def drawn_whole(self, node: Node) -> Any:
        """A throw of a rule from its odds, without a call."""
        return self.draw(node)

    def _called_once(self, node: Node) -> Any:
        """Call an inner rule, with state of its own for as long as it runs."""
        outer = self.scope, self.play, self.vectorised, self.token, self._uses, self.scores
        broken_off, self.broken_off = self.broken_off, None
        try:
            self.play, self.vectorised, self.token, self._uses, self.scores = None, False, object(), {}, None
            return self.unless_broken_off(node.called(self))
        except Exception:
            self.unless_broken_off(None)
            raise
        finally:
            self.broken_off = broken_off
            self.scope, self.play, self.vectorised, self.token, self._uses, self.scores = outer

    def throw(self, roll: Roll) -> Any:
        """Answer `roll.throw()`."""
        if roll._use or roll._operands or self._uses:
            self.note_throw(roll)
        elif roll._owner is self.token:
            roll._use = THROWN
        node = roll._node
        try:
            return self.face(node) if node.rules or self.vectorised else self.draw(node)
        except BaseException as error:
            self.note_break(error)
            raise

    def note_throw(self, roll: Roll) -> None:
        """Note that the roll and its parts are thrown.

        That may happen again and again, unless one was looked at.
        """
        for member in family_of(roll):
            is_own = member._owner is self.token
            use = member._use if is_own else self._use_of(member)
            if use is not None and use != THROWN:
                raise _used_again()
            if is_own:
                member._use = THROWN

    def look(self, roll: Roll, measure: str) -> Any:
        """Answer `roll[measure]`, from the one throw that this roll has in this call."""
        frame, look = sys._getframe(2), self._one_throw(roll)
        place = measure, frame.f_code.co_filename, frame.f_lineno, frame.f_lasti
        # A die made outside the rule is asked twice for two throws, far more often than for one.
        is_outer_die = roll._owner is not self.token and measure == VALUE
        if place in look.asked or (is_outer_die and look.asked):
            raise OddsmithError(
                say(
                    "[{measure}] of one roll is the same throw, however often it is asked for. Write "
                    ".throw() to throw anew each time, or keep the one throw in a variable.",
                    measure=repr(measure),
                )
            )
        self._set_use(roll, Look(look.face, (*look.asked, place)))
        return self.measure_of(node_of(roll), look.face, measure)

    def settled(self, returned: Any) -> Any:
        """What a function returned, with a throw in the place of a roll, also among its measures."""
        if type(returned) is Roll:
            return self._returned_throw(returned)
        if isinstance(returned, Mapping) and Roll in map(type, returned.values()):
            return {
                name: self.value_of(value) if type(value) is Roll else value
                for name, value in returned.items()
            }
        return returned

    def value_of(self, returned: Roll) -> Any:
        """The throw of a roll that is returned where one value is wanted."""
        face = self._returned_throw(returned)
        return face[VALUE] if isinstance(face, Mapping) else face

    def measure_of(self, node: Node, face: Any, measure: str) -> Any:
        """One measure of what a throw gave."""
        if isinstance(face, Mapping):
            return face[measure]
        if isinstance(face, str | Enum) and not isinstance(face, int):
            return measure in (face, getattr(face, "name", None)) or node.measure_in({}, measure)
        return face if measure == VALUE and not isinstance(face, tuple) else node.measure_in({}, measure)

    def _returned_throw(self, roll: Roll) -> Any:
        try:
            return self._one_throw(roll).face
        except _UsedAgain as error:  # the function has returned, so its line is not in the traceback
            looks = (use for use in map(self._use_of, family_of(roll)) if type(use) is Look and use.asked)
            if look := next(looks, None):
                _, file, line, _ = look.asked[0]
                raise RuleError(at_line(file, line, str(error))) from None
            raise

    def _one_throw(self, roll: Roll) -> Look:
        """The throw that all looks at the roll share. It is made at the first."""
        if type(use := self._use_of(roll)) is Look:
            return use
        family = family_of(roll)
        if any(map(self._use_of, family)):
            raise _used_again()
        for member in family[1:]:
            self._set_use(member, _LOOKED_INTO)
        try:
            self._set_use(roll, look := Look(self.face(node_of(roll))))
        except BaseException as error:
            self.note_break(error)
            raise
        return look

    def _use_of(self, roll: Roll) -> Any:
        """How this call has used the roll so far: None, THROWN, a `Look`, or as a part of one."""
        if roll._owner is self.token:
            return roll._use
        _, use = self._uses.get(id(roll), (roll, None))
        return use

    def _set_use(self, roll: Roll, use: Any) -> None:
        if roll._owner is self.token:
            roll._use = use
        else:
            self._uses[id(roll)] = roll, use

    def forget_looks(self) -> None:
        self._uses = {}

    @property
    def has_looked_outside(self) -> bool:
        """Whether the call remembers the throw of a roll that it did not make."""
        return bool(self._uses)


def _as_numpy(face: Any) -> Any:
    """The face with NumPy's numbers, for a vectorised function that is called with one face at a time."""
    if isinstance(face, Thrown):
        return Thrown(
            face.node, {name: _as_numpy(value) for name, value in face.items()}, face._unresolved_reason
        )
    if isinstance(face, Symbols):
        return Symbols({name: _as_numpy(amount) for name, amount in face.amounts.items()})
    return np.asarray(face)[()] if type(face) in (int, bool, float) else face


class _UsedAgain(OddsmithError):
    pass


def _used_again() -> OddsmithError:
    return _UsedAgain(
        say(
            "a roll is looked at and then used again, which is another throw. Throw it once and use the "
            "number, as in x = d(20).throw(); or write .throw() both times."
        )
    )
