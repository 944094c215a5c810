"""Whether a function can be played at all: it must depend on nothing but its arguments and its throws.

A few calls are played, and then played again with the same faces. Where the function changes something
outside itself, they are also played again from how things were at first. A table of results that it keeps to
save time makes no difference then, and a count of its calls does.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, TypeVar

from numpy.random import Generator

from oddsmith.engine.calls.call import Interrupt
from oddsmith.engine.calls.cases import Cases
from oddsmith.engine.calls.endings import Parts
from oddsmith.engine.calls.enumeration import STRIDE, Inconsistent
from oddsmith.engine.calls.error_location import RuleError
from oddsmith.engine.calls.freezing import Atoms, Unfreezable, frozen
from oddsmith.engine.calls.job import Job
from oddsmith.engine.calls.plainly import played
from oddsmith.engine.calls.play import PlainPlay
from oddsmith.engine.calls.references import Mention, References
from oddsmith.engine.calls.slips import changes_its_argument, keeps_something, refuse_slips
from oddsmith.engine.calls.snapshots import Snapshot
from oddsmith.engine.calls.sources import NoThrows, Odds, Source
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.chance.budget import Budget, SplitGrid
from oddsmith.engine.chance.outcomes import Array, Outcomes
from oddsmith.engine.chance.randomness import generator
from oddsmith.engine.dice.hands import Deal
from oddsmith.engine.dice.node import HANDS, Node, Thrown
from oddsmith.engine.dice.words import WordDie
from oddsmith.errors import TooLargeError
from oddsmith.text.language import say

Found = TypeVar("Found")
_PLAYS, _PLAYS_AFTER_A_CHANGE, _MOST_PLAYS_FOR_A_CHANGE = 6, 100, 20_000
_FEW_FACES = 3
MANY_CASES = 20  # the rules that so many throw are not worth working out one by one


class _Paused(BaseException):
    """The play needs the odds of a rule, which the work is about to find."""


class RandomPlayer(PlainPlay):
    """Plain play for checking the user's code, in which any option of a choice is as likely as another.

    A built-in rule is drawn from its odds where those are known, or wanted anyway within a `budget`. The
    tests hold those to independent values, and simulating each of many would take longer than the answer.
    """

    budget: Budget | None = None
    has_worked_out_a_rule = False
    waits_for_rules = False  # whether it raises `_Paused` and works none out

    def sample(self, node: Node, trials: int) -> tuple[Source, Array]:
        is_built_in = node.rules and all(rule.game for rule in node.rules)
        if is_built_in and (budget := next(iter(node._known_odds), self.budget)):
            if self.waits_for_rules and not node._known_odds:
                raise _Paused
            self.has_worked_out_a_rule |= not node._known_odds
            return self._drawn_from(node, node.odds(budget), trials)
        if (cells := _cells_within(node)) > 1:
            raise SplitGrid.singly(cells)
        return super().sample(node, trials)

    def _drawn_from(self, node: Node, odds: Outcomes, trials: int) -> tuple[Source, Array]:
        if odds.cells > 1:  # a play is of one cell
            raise SplitGrid.singly(odds.cells)
        ends = odds.weights[:, 0].cumsum()
        picks = ends.searchsorted(self.rng.random(trials) * ends[-1], "right")
        return Source(node, odds.columns), picks

    def first_batch(self, node: Node) -> int:
        """Where the odds are known, making the faces is most of the work."""
        return _FEW_FACES if node.rules and node._known_odds else super().first_batch(node)

    def decide(self, question: Any) -> int:
        return int(self.rng.integers(question.options))


def _cells_within(node: Any) -> int:
    """How many cells of a grid the rules within a roll stand for, as far as their numbers and dice show."""
    inner = node.all_dice if hasattr(node, "all_dice") else node.parts if node.rules else ()
    return max([getattr(node, "cells", 1), *map(_cells_within, inner)])


class _Recorder(RandomPlayer):
    """A player that notes each face and choice on `tape`.

    Once that is `rewound`, it takes them from there.
    """

    def __init__(self, scope: Surroundings, rng: Generator) -> None:
        self.tape: list[Any] = []
        self.rewound: list[Any] | None = None
        super().__init__(scope, rng)

    def sample(self, node: Node, trials: int) -> tuple[Source, Array]:
        """Exact work needs the odds of the dice anyway, unless they are a hand."""
        if self.budget and not node.rules and node.shows != HANDS:
            with suppress(TooLargeError):
                return self._drawn_from(node, self.scope.adopted(node).odds(self.budget), trials)
        return super().sample(node, trials)

    def _next(self, what: Any, fresh: Callable[[], Any]) -> Any:
        if self.rewound is None:
            found = fresh()
            self.tape.append((what, _copied(found), self.unresolved_reason))
            return found
        if not self.rewound or self.rewound[-1][0] != what:
            raise Interrupt(Inconsistent())
        _, found, self.unresolved_reason = self.rewound.pop()
        return _copied(found)

    def draw(self, node: Node) -> Any:
        if not isinstance(node, WordDie | Deal):
            return self._next(type(node), lambda: RandomPlayer.draw(self, node))
        # A card may be an object of this very call, so the tape has its place in the deck.
        is_hand, faces = isinstance(node, Deal), list(node.faces)

        def places() -> list[int]:
            face = RandomPlayer.draw(self, node)
            return [faces.index(card) for card in (face if is_hand else [face])]

        cards = [faces[place] for place in self._next(len(faces), places)]
        return Deal.hand_type(cards) if is_hand else cards[0]

    def decide(self, question: Any) -> int:
        return int(self._next(question.options, lambda: RandomPlayer.decide(self, question)))


def _copied(face: Any) -> Any:
    return Thrown(face.node, face, face._unresolved_reason) if type(face) is Thrown else face


class Vetting:
    """Watches over one job, whose function has those `references`.

    `changeable` are the arguments that the function may change, since each call can be given copies. It is
    None for an inner rule, whose changes would have to reach its caller.

    With `may_change_outside`, a change outside the function is allowed as long as no call of it can tell.
    Where there are several functions, another's might.
    """

    def __init__(
        self, job: Job, references: References, changeable: Collection[str] | None, may_change_outside: bool
    ) -> None:
        refuse_slips(references, [name for name, die in job.dice.items() if isinstance(die, Deal)])
        self._job, self._changeable, self._may_change_outside = job, changeable, may_change_outside
        self._pristine = job.outside = Snapshot(references)
        self._recorder = _Recorder(job.scope, generator(0, "vetting", 0))
        self._made: list[tuple[int, list[Any], Parts]] = []  # each play's case, tape and result
        self._is_vetted = False
        self.throws_per_play = 0.0
        self.changes_outside = references.sets_globals  # so that only plain play will do
        self._allowed: Mention | None = None  # a change that no call has been seen to notice

    def guarded(self, work: Callable[[], Found], cases: Cases, odds: Odds | None = None) -> Found:
        """Do the `work` and return its result, again as often as it shows that the function needs more care.

        `odds` are those that exact work throws with. The function is played a few times before the first
        work, unless that is not to throw at all.
        """
        plays_first, self._recorder.budget = not isinstance(odds, NoThrows), odds.budget if odds else None
        while True:
            try:
                if plays_first and not self._is_vetted:
                    self._vet(cases, may_pause=True)
                found = work()
                if plays_first and not self._is_vetted:
                    self.require_no_change()
                    self._vet(cases)
                self.require_no_change()
            except Inconsistent:
                self._settle(cases)
            except RuleError:
                if not self._changes():
                    raise
                self._settle(cases)
            else:
                if self._allowed:  # a process may look at it only in its later states
                    self._require_no_memory(cases, self._allowed)
                return found

    def _require_no_memory(self, cases: Cases, changed: Mention) -> None:
        """Refuse a function whose plays differ when what it has changed is put back."""
        self._made = []
        for number in range(4 * _PLAYS):
            self._record(cases, number)
        if not self._is_repeatable(cases, self._pristine.restore):
            self._pristine.restore()
            raise keeps_something(changed)

    def require_no_change(self) -> None:
        if self._changes():
            raise Inconsistent

    def undid_a_change(self) -> bool:
        """Make all outside the function as it was, and say whether it was not."""
        if has_changed := bool(self._changes()):
            self._pristine.restore()
        return has_changed

    def _changes(self) -> list[tuple[Any, Mention]]:
        return [] if self._allowed else list(self._pristine.changes())

    def _vet(self, cases: Cases, plays: int = _PLAYS, may_pause: bool = False) -> None:
        """Play a few calls twice, and raise `Inconsistent` if they differ or change anything.

        If it `may_pause`, it stops at a call that needs a built-in rule's odds, and is not done. The work
        finds those for all cases together, so the calls cost far less after it.
        """
        self._made, throws, self._recorder.has_worked_out_a_rule = [], 0, False
        self._recorder.waits_for_rules = may_pause and cases.size >= MANY_CASES
        try:
            for number in range(plays):
                throws += self._record(cases, number)
                if may_pause and self._recorder.has_worked_out_a_rule:
                    break
        except _Paused:
            throws += 0 if self._made else len(self._recorder.tape) + 1
        finally:
            self._recorder.waits_for_rules = False
        self.throws_per_play = throws / max(len(self._made), 1)
        if self._changes() or not self._is_repeatable(cases):
            raise Inconsistent
        self._is_vetted = len(self._made) == plays

    def _record(self, cases: Cases, number: int) -> int:
        """Play once more. Returns how many throws that took."""
        recorder, case = self._recorder, number * STRIDE % cases.size
        recorder.tape, recorder.rewound = [], None
        (result,) = played(self._job, recorder, cases, [case])
        self._made.append((case, recorder.tape, result))
        return len(recorder.tape)

    def _is_repeatable(self, cases: Cases, before_each: Callable[[], None] = lambda: None) -> bool:
        """Whether the latest plays give the same again, the last one first."""
        for case, tape, result in self._made[::-1][: 2 * _PLAYS_AFTER_A_CHANGE]:
            before_each()
            self._recorder.rewound = tape[::-1]
            try:
                if played(self._job, self._recorder, cases, [case]) != [result] or self._recorder.rewound:
                    return False
            except (RuleError, Inconsistent):
                return False
        return True

    def _settle(self, cases: Cases) -> None:
        """Give each call copies of its arguments, or allow the change and play plainly, or refuse."""
        job, changes = self._job, self._changes()
        self._pristine.restore()
        if not changes:
            with suppress(Inconsistent):
                self._vet(cases, 2 * _PLAYS_AFTER_A_CHANGE)
                # As when it makes a deck of objects of its own.
                raise TooLargeError(
                    say("its dice differ from one call to the next, so it can only be simulated")
                )
            code = job.function.__code__
            raise keeps_something(Mention(code, code.co_firstlineno, code.co_name))
        own = References([job.function], dict.fromkeys(job.fixed)).objects
        given = References([job.function], job.fixed).objects.keys() - own.keys()
        arguments = [
            mention for store, mention in changes if id(store) in given and mention.name in job.fixed
        ]
        if arguments and self._changeable is None:
            raise changes_its_argument(arguments[0])
        if arguments and self._copied(given, [mention.name for mention in arguments]):
            return
        if arguments or not self._may_change_outside or not self._keeps_nothing(cases):
            self._pristine.restore()
            raise keeps_something(changes[0][1])
        self.changes_outside, self._allowed, self._is_vetted = True, changes[0][1], True

    def _copied(self, given: Collection[int], changed: Collection[str]) -> bool:
        """Make the objects among the arguments each call's own, if that can be done and is not done yet."""
        job, atoms = self._job, Atoms()
        names = tuple(name for name in job.fixed if name in (self._changeable or ()))
        if job.copied or not set(changed) <= set(names):
            return False
        atoms.outside = {key: value for key, value in job.atoms.outside.items() if key not in given}
        with suppress(Unfreezable):
            job.copied = names, *frozen(tuple([job.fixed[name] for name in names]), atoms)
        return bool(job.copied)

    def _keeps_nothing(self, cases: Cases) -> bool:
        """Whether no call can tell the change that the function is known to make."""
        self._made, changed_at = [], _MOST_PLAYS_FOR_A_CHANGE
        for number in range(_MOST_PLAYS_FOR_A_CHANGE):
            self._record(cases, number)
            if number < changed_at and self._changes():
                changed_at = number
            if number == changed_at + _PLAYS_AFTER_A_CHANGE:
                return self._is_repeatable(cases) and self._is_repeatable(cases, self._pristine.restore)
        return False  # the change is too rare to be tried
