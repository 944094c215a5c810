"""Kernel: from a plain function's arguments to the distribution of its results, whichever way is quicker.

Few cases are called one by one, and many by path forking. Whatever goes wrong on a path, an exception
included, is left to plain calls of its lanes, and one lane of every path is checked against a plain call.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from oddsmith.engine.calls.asking import ask, ask_again
from oddsmith.engine.calls.batches import Batch
from oddsmith.engine.calls.blame import RuleError
from oddsmith.engine.calls.call import Interrupt, Negligible, Unfaithful
from oddsmith.engine.calls.choosing import Choices, Play, origin_of
from oddsmith.engine.calls.forking import ForkingCall, takes_floats, without_needless_forks
from oddsmith.engine.calls.luck import Dice, Luck, Odds
from oddsmith.engine.calls.paths import LookedBack, Path
from oddsmith.engine.calls.plain import Arguments, Finish, Inconsistent, Inputs, PlainCalls, Tape
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.results import Results, first_lane, in_order, rank
from oddsmith.engine.calls.shapes import is_ending
from oddsmith.engine.calls.slips import caution_about, inconsistency
from oddsmith.engine.calls.snapshots import Snapshot
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.engine.calls.tables import Source, Table
from oddsmith.engine.chance.budget import SplitGrid
from oddsmith.engine.chance.outcomes import distinct_rows
from oddsmith.engine.dice.node import HANDS, SYMBOLS
from oddsmith.engine.rolls import running
from oddsmith.errors import TooLargeError

# A path costs as much as this many plain calls, and a function has several paths.
_PATH = 40
FEW_CALLS, _FEW_WITH_RULES = 400, 4
_PATHS_TO_JUDGE, _CALLS_TO_BLAME = 48, 20_000
_CALLS_TO_REPEAT, _LEAST_REPEATS = 2000, 32


def _any_shows(kind: str, thrown: Iterable[Table]) -> bool:
    return any(isinstance(each, Source) and each.node.shows == kind for each in thrown)


def _tells_hands_apart(path: Path) -> bool:
    """Whether even the widest path was left with few calls to stand for, as when a function hashes faces."""
    if path.has_merged or not _any_shows(HANDS, path.tables[path.inputs :]):
        return False
    if isinstance(path.luck, Odds):
        return path.lanes < _PATH // 2
    states = [each.take(path.picks[0]) for each in path.tables[0].columns]
    _, one_each = distinct_rows([*states, *path.picks[1:]])  # trials that are alike share a call
    return len(one_each) < _PATH // 2


class Kernel:
    """`values` are the arguments that stay the same. They might hold rules, or state.

    `lists` are the lists of dice among the arguments, as they were given. `call_cost` is how many ordinary
    plain calls one of this function's takes as long as.
    """

    def __init__(
        self,
        scope: Surroundings,
        function: Any,
        finish: Finish,
        values: Mapping[str, Any],
        as_numpy: bool = False,
        lists: Mapping[str, Any] | None = None,
        play: Play | None = None,
        calls_rules: bool = False,
        call_cost: float = 1,
    ) -> None:
        self._scope, self._function, self._finish = scope, function, finish
        self._references = references = References([function], {**values, **dict.fromkeys(lists or ())})
        self._plain = PlainCalls(scope, function, finish, as_numpy, lists or {})
        self._plain.play = self._play = play
        self._records_choices = play is not None and play.solved
        self._forks = not (references.opaque or as_numpy)
        # Plain calls work out a rule that they call for one case at a time, and a path for all at once.
        self._few_cases = _FEW_WITH_RULES if calls_rules else FEW_CALLS
        self._call_cost = call_cost
        self._forking_function: Any = None
        self._calls_per_case: float | None = None  # as far as has been seen
        self._paths, self._lanes = 0, 0.0
        self._pristine = Snapshot(references)
        caution_about(scope, references)
        self._made: list[tuple[Arguments, Inputs, Tape, Any]] = []

    @property
    def is_harmless(self) -> bool:
        """Whether a call with arguments that never come about is sure to end, and leaves no trace."""
        return self._forks and not self._references.may_loop

    def once(self, dice: Dice, inputs: Inputs, arguments: Arguments) -> Any:
        """The result of a single trial, with none of the checks."""
        token = running.set(self._plain)
        try:
            return next(self._plain.branches(dice, arguments, inputs))[0]
        finally:
            running.reset(token)

    def results(self, luck: Luck, tables: Sequence[Table], arguments: Arguments) -> Results:
        """With `Odds`, for every combination of the tables' rows; with `Dice`, for one table's rows."""
        before, token = Snapshot(self._references), running.set(self._plain)
        changed = None
        try:
            found = self._found(luck, tables, arguments)
            changed = before.changed()
            if changed and self._paths:  # stand-ins have got into it
                before.restore()
                self._forks, self._paths = False, 0
                found = self._found(luck, tables, arguments)
            if changed or self._references.own_chance or self._references.restless:
                self._forks = False
                self._repeat(_CALLS_TO_REPEAT if changed else _LEAST_REPEATS)
        except Inconsistent:
            changed = changed or before.changed()
            self._pristine.restore()
            for cache in self._references.caches:
                cache.cache_clear()
            raise inconsistency(self._references, changed) from None
        finally:
            running.reset(token)
        found.lost = max(found.lost + self._plain.lost, luck.lost)
        return found

    def _repeat(self, most: int) -> None:
        """Make earlier calls again, in another order and as if each came first. Only a memory notices."""
        made, self._made, now = self._made[:most], [], Snapshot(self._references)
        for call in itertools.islice(itertools.cycle(reversed(made)), max(len(made), _LEAST_REPEATS)):
            self._require_the_same(*call)
        for call in made[:: 1 + len(made) // _LEAST_REPEATS]:
            self._pristine.restore()
            self._require_the_same(*call)
        now.restore()

    def _require_the_same(self, arguments: Arguments, inputs: Inputs, tape: Tape, result: Any) -> None:
        try:
            if self._plain.again(arguments, inputs, tape) != result:
                raise Inconsistent
        except RuleError:
            raise Inconsistent from None

    def _found(self, luck: Luck, tables: Sequence[Table], arguments: Arguments) -> Results:
        found, cases = Results(tables[0].size), math.prod([table.size for table in tables])
        if self._forks and (cases > self._few_cases or self._are_many(luck, tables, arguments, cases)):
            try:
                if not self._fork(luck, tables, arguments, found):
                    found = Results(tables[0].size)
                    self._call(luck, tables, arguments, self._all_cases(luck, tables), found)
                return found
            except RuleError as error:
                if isinstance(luck, Dice):
                    raise
                # Of several calls that fail, the one to tell of is the first in their plain order.
                few = Odds(self._scope, luck.budget.with_calls(_CALLS_TO_BLAME))
                with suppress(TooLargeError):
                    self._call(few, tables, arguments, self._all_cases(few, tables), Results())
                raise error from None
        # The first call may have been one that throws little, so these get only so long before forking does.
        most = 8 * FEW_CALLS if self._forks and isinstance(luck, Odds) else math.inf
        calls = self._call(luck, tables, arguments, self._all_cases(luck, tables), found, most)
        self._calls_per_case = calls / cases
        return self._found(luck, tables, arguments) if calls > most else found

    def _are_many(self, luck: Luck, tables: Sequence[Table], arguments: Arguments, cases: int) -> bool:
        if isinstance(luck, Dice):
            return False
        if self._calls_per_case is None:  # one call shows about how many ways there are
            before = Snapshot(self._references)
            self._plain.choices = Choices(1)
            tape = self._plain.first_tape(luck, arguments, [table.row(0) for table in tables])
            self._calls_per_case = math.inf if tape is None else math.prod([float(s.size) for s, _ in tape])
            if _any_shows(SYMBOLS, [s for s, _ in tape or ()]):  # each call makes its pools anew
                self._calls_per_case *= 4
            if before.changed():
                before.restore()
                self._forks = False
                return False
        return cases * self._calls_per_case * self._call_cost > FEW_CALLS

    @staticmethod
    def _all_cases(luck: Luck, tables: Sequence[Table]) -> Iterator[tuple[tuple[int, ...], Tape, float]]:
        if isinstance(luck, Dice):  # trials that start alike go together for as long as their dice agree
            rows = tables[0].rows
            places = dict(zip(rows, itertools.count()))
            return (((places[row],), (), trials) for row, trials in Counter(rows).items())
        return ((owners, (), 1.0) for owners in itertools.product(*[range(table.size) for table in tables]))

    def _call(
        self,
        luck: Luck,
        tables: Sequence[Table],
        arguments: Arguments,
        cases: Iterable[tuple[tuple[int, ...], Tape, float]],
        found: Results,
        most: float = math.inf,
    ) -> int:
        plain, rows, made, calls, shapes = self._plain, found.rows, self._made, 0, set()
        plain.choices = found.choices
        for owners, first_throws, amount in cases:
            plain.owner = owners[0]
            inputs = [table.row(owner) for table, owner in zip(tables, owners, strict=True)]
            for result, weight, tape in plain.branches(luck, arguments, inputs, first_throws, amount):
                shape, leaves = result
                origins = (origin_of(tape, owners[0]),) if self._records_choices else owners
                rows[origins, shape, leaves] += weight
                calls += 1
                if calls > most:
                    return calls
                if len(made) < _CALLS_TO_REPEAT:
                    made.append((arguments, inputs, tape, result))
                if shape not in shapes:
                    shapes.add(shape)
                    if is_ending(shape):
                        picks = [*owners, *(in_order(*each) for each in tape)]
                        found.met[shape[1]].append(partial(rank, picks, len(owners) + plain.opening))
        return calls

    def _fork(self, luck: Luck, tables: Sequence[Table], arguments: Arguments, found: Results) -> bool:
        """False if the first path shows that forking will not pay."""
        self._forking_function = self._forking_function or without_needless_forks(self._references)
        waiting: list[Path] = []
        first = Path(luck, waiting, len(tables), takes_floats(self._references))
        waiting.append(first)
        for table in tables:
            first.add_factor(table)
        with np.errstate(all="ignore"):  # Python's floats become infinite without a word, too
            while waiting:
                path = waiting.pop()
                try:
                    is_followed = not self._is_thin(path) and self._follow(path, arguments, found)
                    if path is first and not self._records_choices and _tells_hands_apart(path):
                        return False
                    if not is_followed:
                        if path.aside:  # plain calls may look at anything
                            raise LookedBack(next(iter(path.aside)))
                        luck.spend(0, path.lanes)
                        self._call(luck, tables, arguments, self._lanes_of(path), found)
                except LookedBack as lost:
                    ask_again(path, lost, found.choices, found.batches)
        return True

    def _is_thin(self, path: Path) -> bool:
        if isinstance(path.luck, Dice):
            return path.lanes < _PATH
        # Few lanes may yet throw many dice, so it goes by how the paths so far have ended.
        return self._paths > _PATHS_TO_JUDGE and self._lanes < _PATH * self._paths and path.lanes < 16 * _PATH

    @staticmethod
    def _lanes_of(path: Path) -> Iterator[tuple[tuple[int, ...], Tape, float]]:
        inputs, sources = path.inputs, path.tables[path.inputs :]
        lanes: Iterable[tuple[Sequence[int], float]] = path.each_lane()
        if isinstance(path.luck, Dice):
            owner_of, alike = dict[Any, int](), Counter[tuple[int, ...]]()
            for (owner, *picks), _ in lanes:
                alike[owner_of.setdefault(path.tables[0].row(owner), owner), *picks] += 1
            lanes = alike.items()
        for lane, weight in lanes:
            yield tuple(lane[:inputs]), tuple(zip(sources, lane[inputs:], strict=True)), weight

    def _follow(self, path: Path, arguments: Arguments, found: Results) -> bool:
        """Add the results of a path, or else say that its lanes need plain calls."""
        path.luck.spend(_PATH / 2)
        self._paths += 1
        call = ForkingCall(
            self._scope, path, lambda asked: ask(path, asked, found.choices, len(found.batches))
        )
        call.play, token = self._play, running.set(call)
        try:
            batch = call.run(self._forking_function, arguments, self._finish)
        except Negligible:
            found.lost += path.weight()
            return True
        except Interrupt as interrupt:
            if isinstance(interrupt.error, TooLargeError | SplitGrid):
                raise interrupt.error from None
            return False
        except (Exception, Unfaithful):
            return False
        finally:
            path.is_over = True
            running.reset(token)
        if not self._agrees(path, arguments, batch):
            return False
        self._lanes += min(path.lanes * self._call_cost, 100 * _PATH)
        found.batches.append(batch)
        if is_ending(batch.shape):
            earliest = partial(first_lane, path.tables, path.homes, path.picks, path.inputs + call.opening)
            found.met[batch.shape[1]].append(earliest)
        return True

    def _agrees(self, path: Path, arguments: Arguments, batch: Batch) -> bool:
        """Whether a plain call gives the same in the path's last lane."""
        picks = [each.item(-1) for each in path.picks]
        inputs = [table.row(pick) for table, pick in zip(path.tables[: path.inputs], picks, strict=False)]
        tape: Any = tuple(zip(path.tables[path.inputs :], picks[path.inputs :], strict=True))
        with suppress(Exception):
            ours = batch.shape, tuple([each.item(-1) for each in batch.leaves])
            return bool(self._plain.again(arguments, inputs, tape) == ours)
        return False
