"""A rule that is written on NumPy arrays.

The function is first called on empty arrays, to learn which rolls it asks for. After that it is a function of
those rolls' outcomes. Each roll has an axis of its own, and the cells of a sweep have the last, so
broadcasting makes one call cover every combination. A built-in function needs no first call for its exact
odds: each roll is worked out when it is asked for, and gets a new axis in front. A user's might put axes of
its own there.

A roll that depends on the faces of another cannot be had that way. The function is then called face by face,
as a plain rule is.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import cached_property
from typing import Any

import numpy as np

from oddsmith.engine.calls.call import Call, Unscored
from oddsmith.engine.calls.cases import Cells
from oddsmith.engine.calls.error_location import RuleError, at_line, is_ours, with_users_line
from oddsmith.engine.calls.job import misplaced
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.slips import keeps_something, refuse_slips
from oddsmith.engine.calls.snapshots import Snapshot
from oddsmith.engine.chance import tails
from oddsmith.engine.chance.budget import Budget, SplitGrid
from oddsmith.engine.chance.graph import averaged_in
from oddsmith.engine.chance.outcomes import AGAIN, EXCLUDED, VALUE, Columns, Outcomes, absent
from oddsmith.engine.dice.composite import Composite, Measure, weighed
from oddsmith.engine.dice.faces import Symbols
from oddsmith.engine.dice.node import HANDS, WORDS, Node
from oddsmith.engine.rolls import Roll, node_of, running
from oddsmith.engine.rules.array_audit import at, mixes_throws
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.checked_arrays import guarded
from oddsmith.engine.rules.linear import Linear, NotLinear, plain
from oddsmith.engine.rules.plain_rules import PlainNode
from oddsmith.engine.rules.repeating import REPEATS
from oddsmith.errors import OddsmithError
from oddsmith.text.language import say


class _NeedsFaces(BaseException):
    """A roll depends on other dice, and cannot be worked out on their arrays."""


class _Anything(dict[str, Any]):
    """Stands in for a roll's outcomes while we only listen for which rolls are made."""

    def __missing__(self, name: str) -> Any:
        return np.zeros((0, 1), np.int64)

    def __contains__(self, name: object) -> bool:
        return not str(name).startswith("<")


class _AnyDie(np.ndarray[Any, Any]):
    """Stands in for the faces of a die meanwhile. It may turn out to have named measures."""

    def __getitem__(self, key: Any) -> Any:
        return self if isinstance(key, str) else super().__getitem__(key)


class _ArrayCall(Call):
    """Answers one call's requests for rolls with their `outcomes`, which are None while we only listen."""

    vectorised = True

    def __init__(self, node: "ArrayNode", outcomes: Callable[[Node], Columns | None]) -> None:
        super().__init__(node.entered())
        self._node, self._outcomes = node, outcomes
        self.holds: Any = None  # for which faces its conditions do, if it has any
        self._has_returned = False

    def given(self, condition: Any) -> None:
        """The function goes on for all faces, and what it gives for those that fail is thrown away."""
        holds = np.asarray(condition, bool)
        self.holds = holds if self.holds is None else self.holds & holds
        np.seterr(divide="ignore")  # until the function returns

    def face(self, node: Node) -> Any:
        row = self._row(node)
        if self._has_returned and not isinstance(row, _Anything):  # nothing will be reckoned with a None
            row = _with_nones(row)
        return row[VALUE].view(_AnyDie) if isinstance(row, _Anything) else node.face(row)

    draw = face

    def measure_of(self, node: Node, face: Any, measure: str) -> Any:
        return np.asarray(face) if isinstance(face, _AnyDie) else super().measure_of(node, face, measure)

    def _row(self, node: Node) -> Mapping[str, Any]:
        """The node's measures as arrays. A rule that is given faces is run in place, on those arrays."""
        if node.shows in (WORDS, HANDS):
            raise _NeedsFaces
        if isinstance(node, Measure) and _depends_on_faces(node.source):
            return {VALUE: node.source.measure_in(self._row(node.source), node.measure)}
        if _depends_on_faces(node):
            if not isinstance(node, ArrayNode) or node.has_faces_for_unthrown_dice:
                raise _NeedsFaces
            inner = _ArrayCall(node, self._outcomes)
            measures = inner.run()
            if REPEATS in measures or inner.holds is not None:  # only its own dice are thrown again
                raise _NeedsFaces
            return measures
        if (columns := self._outcomes(node.under(self.scope))) is None:
            return _Anything()
        row = {name: guarded(values) for name, values in columns.items()}
        for name in averaged_in(columns):
            row[name] = Linear(columns[name])
        return row

    def run(self, cell: int | None = None) -> dict[str, Any]:
        """Call the function, for all the node's cells or for one, and return its measures."""
        node, function = self._node, self._node.rule.function
        settings = dict(node.numpy_settings)
        for name, value in settings.items():
            if isinstance(value, Cells):
                settings[name] = guarded(value if cell is None else at(value, (cell,)))
            elif isinstance(value, np.generic):
                settings[name] = guarded(value)
        arguments = settings | node.faces(self.face)
        token = running.set(self)
        try:
            with np.errstate(invalid="ignore"):  # np.where works out inf × 0 even where it is not chosen
                returned = function(**arguments)
            self._has_returned = True
            if isinstance(returned, Roll):
                if node_of(returned).shows == HANDS:
                    raise node_of(returned).is_no_number()
                if isinstance(returned := self.settled(returned), _AnyDie):
                    return _Anything()
                returned = returned.amounts if isinstance(returned, Symbols) else returned
            if returned is None:
                raise OddsmithError(say("'{name}' is None; does every branch return something?", name=VALUE))
            measures = returned if isinstance(returned, Mapping) else {VALUE: returned}
            return {
                name: self.value_of(value) if isinstance(value, Roll) else value
                for name, value in measures.items()
            }
        except SplitGrid:
            raise
        except (Exception, Unscored) as error:
            raise with_users_line(function, misplaced(error), node.settings) from None
        finally:
            running.reset(token)


def _in_turn(parts: Sequence[Columns]) -> Callable[[Node], Columns]:
    """Gives these outcomes one after the other, for the rolls that were asked for before."""
    rest = iter(parts)
    return lambda _: next(rest)


def _with_nones(row: Mapping[str, Any]) -> dict[str, Any]:
    """The columns with None itself where a measure does not apply."""
    found = dict(row)
    for name in row:
        if (is_none := found.pop(absent(name), None)) is not None:
            found[name] = np.where(is_none, np.array(None), np.asarray(plain(row[name])))
    return found


def _depends_on_faces(node: Node) -> bool:
    """Whether a rule within the node was given arrays of faces, which have more axes than cells do."""
    if isinstance(node, RuleNode):
        for value in (*node.arguments.values(), *node.given.values()):
            if isinstance(value, np.ndarray) and value.ndim > 1:
                return True
        return any(map(_depends_on_faces, node.all_dice))
    return bool(node.rules) and any(map(_depends_on_faces, node.parts))


def _dice_among(nodes: Sequence[Node]) -> list[Any]:
    """Keys that tell which rolls were asked for.

    Of a rule only its name counts, since its numbers may be those of many cells.
    """
    return [node.rules or node.key for node in nodes]


def _columns_of(name: str, rule: str, values: Any, holds: Any) -> Columns:
    """A measure's own column and, if it is None for some faces, the one that says for which."""
    values, found = np.asarray(plain(values)), {}
    if values.dtype == object:
        if (is_none := np.equal(values, np.array(None))).any():
            found[absent(name)] = is_none
        values = np.array(np.where(is_none, False, values).tolist())
    if holds is not None and values.dtype.kind == "f":  # the faces that do not count may have given anything
        values = np.where(holds, values, 0.0)
    return {name: _checked(name, rule, values), **found}


def _checked(name: str, rule: str, values: Any) -> Any:
    if values.dtype.kind not in "biuf":
        raise OddsmithError(
            say("{rule}: the measure '{name}' must hold numbers or truth values", rule=rule, name=name)
        )
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise OddsmithError(
            say("{rule}: the measure '{name}' is not a number (NaN) for some faces", rule=rule, name=name)
        )
    return values.astype(np.int64) if values.dtype.kind == "u" else values


def _for_numpy(node: RuleNode, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings with NumPy's own numbers, so that `~` and `&` mean the same for one cell as for a grid."""
    found = dict(settings)
    for name, value in settings.items():
        if isinstance(value, int | float) and not node.rule.own[name].is_reading:
            found[name] = np.asarray(value)[()]
    return found


class _FaceByFace(PlainNode):
    """A vectorised function, called with one face of each die at a time."""

    is_callable, as_numpy = False, True

    @property
    def plain_settings(self) -> dict[str, Any]:
        return _for_numpy(self, self.settings)


class ArrayNode(RuleNode, Composite):
    """The node of a vectorised rule. Its `parts` are the rolls that the function asks for."""

    takes_arrays = True
    _goes_face_by_face = _is_audited = False

    @cached_property
    def numpy_settings(self) -> dict[str, Any]:
        return _for_numpy(self, self.settings)

    @property
    def has_faces_for_unthrown_dice(self) -> bool:
        rolls = (name for name, value in self.settings.items() if isinstance(value, Roll))
        return any(getattr(self.arguments[name], "ndim", 0) > 1 for name in rolls)

    @cached_property
    def parts(self) -> Sequence[Node]:
        asked: list[Node] = []
        references = None if is_ours(self.rule.function) else References([self.rule.function], self.settings)
        if references:
            refuse_slips(references)
        before = references and Snapshot(references)
        try:
            _ArrayCall(self, asked.append).run()
        except _NeedsFaces:
            self._goes_face_by_face = self.shares_conditions = True
            return [_FaceByFace(self.rule, self.given, self.outer, self.is_inner)]
        if before and (changed := before.changed()):
            before.restore()
            raise keeps_something(changed)
        return asked

    def apply(self, parts: list[Columns]) -> Columns:
        if self._goes_face_by_face:
            return {AGAIN if name == REPEATS else name: values for name, values in parts[0].items()}
        found = self._columns(_in_turn(parts))
        if not self._is_audited and not is_ours(self.rule.function):
            self._audit(found, parts)
        return found

    def _audit(self, found: Columns, parts: list[Columns]) -> None:
        """Refuse a function that takes all throws together, or split a grid whose cells it mixes."""

        def alone(throw: list[Columns], cell: int) -> Columns:
            asked: list[Node] = []
            _ArrayCall(self, asked.append).run(cell)
            if self.cells > 1 and _dice_among(asked) != _dice_among(self.parts):
                raise SplitGrid.singly(self.cells)
            return self._columns(_in_turn(throw), cell)

        if mixes_throws(found, parts, self.cells, alone):
            if self.cells > 1:  # it may mix only the cells, and then be right for each alone
                raise SplitGrid.singly(self.cells)
            code = self.rule.function.__code__
            cause = say(
                "{rule} takes all throws together, as np.sum([a, b]) and np.any(...) "
                "do. Leave out vectorized=True; or write a + b, np.maximum(a, b) and np.where(...)",
                rule=self.rule.name,
            )
            raise RuleError(at_line(code.co_filename, code.co_firstlineno, cause))
        self._is_audited = True

    def _columns(self, outcomes: Callable[[Node], Columns], cell: int | None = None) -> Columns:
        call, columns = _ArrayCall(self, outcomes), dict[str, Any]()
        for name, values in call.run(cell).items():
            columns |= _columns_of(AGAIN if name == REPEATS else name, self.rule.name, values, call.holds)
        return columns if call.holds is None else columns | {EXCLUDED: ~call.holds}

    def work_out(self, budget: Budget) -> Outcomes:
        return tails.deep_enough(self._odds, budget)[0]

    def odds_for_means(self, budget: Budget) -> Outcomes:
        """Odds with the right means.

        Of a process within, the mean duration serves if the function allows it.
        """
        with suppress(NotLinear):
            found = self._odds(budget, means_only=True)
            if not found.lost or not tails.is_too_rare(found.lost, tails.least_share(found)):
                return found
        return self.work_out(budget)

    def _odds(self, budget: Budget, means_only: bool = False) -> Outcomes:
        def odds_of(part: Node) -> Outcomes:
            if means_only and part.has_steps:
                return part.thrown(part.odds_for_means(budget))
            return part.cases(budget) if self.shares_conditions else part.odds(budget)

        if "parts" not in vars(self) and is_ours(self.rule.function):
            with suppress(_NeedsFaces):
                return self._in_one_call(odds_of, budget)
        return self._combine(list(map(odds_of, self.parts)), budget)

    def _in_one_call(self, odds_of: Callable[[Node], Outcomes], budget: Budget) -> Outcomes:
        """The odds, from a call in which each roll is worked out when it is asked for."""
        outside, asked = copy_context(), list[Node]()
        parts: list[Outcomes] = []  # the latest first, as their axes are
        placed: list[Columns] = []

        def outcomes(part: Node) -> Columns:
            asked.append(part)
            parts.insert(0, odds := outside.run(odds_of, part))
            self._require_room_for(parts, budget)
            rows = len(odds), *[1] * len(placed)
            placed.append(
                {name: values.reshape(*rows, values.shape[1]) for name, values in odds.columns.items()}
            )
            return placed[-1]

        columns = self._flattened(self._columns(outcomes), placed, tuple(map(len, parts)))
        self.parts = asked
        return weighed(columns, parts)
