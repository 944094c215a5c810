"""The readings, constants and edition in force, and the scope in which one answer is worked out."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import FunctionType
from typing import Any, Literal

from oddsmith.engine.calls.identity import keys_asked_by, line_that_tells_copies
from oddsmith.engine.calls.keys import key_of
from oddsmith.engine.dice.node import Node
from oddsmith.engine.dice.usage import Usage
from oddsmith.engine.rules.parameters import Kind, Parameter
from oddsmith.errors import OddsmithError

MOST_NODES = 10_000


@dataclass(frozen=True, eq=False)
class Setting:
    """A value for every parameter of this name that is `shared_as` the same, or for all if that is None.

    It is `fixed` if a rule's own code chose it for a call, so that it is not the user's to set.
    """

    name: str
    shared_as: Hashable | None
    value: Any
    fixed: bool = False
    origin: Literal["call", "edition", "default"] = "call"


@dataclass(frozen=True, eq=False)
class Amendments:
    """What an edition changes. Rules go by their names, and values are as they were typed."""

    name: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    scoped: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    replacements: Mapping[str, Any] = field(default_factory=dict)  # definitions

    @cached_property
    def key(self) -> Hashable:
        def keyed(settings: Mapping[str, Any]) -> Hashable:
            return tuple((name, key_of(value)) for name, value in settings.items())

        scoped = tuple((rule, keyed(settings)) for rule, settings in self.scoped.items())
        return keyed(self.settings), scoped, tuple(self.replacements.items())

    def within(self, rule: str) -> "Amendments":
        """The amendments for a rule and those that it calls. What replaces a rule may call the original."""
        if rule not in self.scoped and rule not in self.replacements:
            return self
        others = {name: replacement for name, replacement in self.replacements.items() if name != rule}
        return replace(self, settings={**self.settings, **self.scoped.get(rule, {})}, replacements=others)

    def setting_for(self, parameter: Parameter) -> Setting | None:
        """The edition's value for the parameter, converted; or None if it has none that fits."""
        name = parameter.name
        if name not in self.settings:
            return None
        known = name, id(parameter.kind)
        if known not in self._converted:  # notation is slow to parse
            self._converted[known] = parameter.kind, _converted(parameter, self.settings[name], "edition")
        return self._converted[known][1]

    @cached_property
    def _converted(self) -> dict[tuple[str, int], tuple[Kind, Setting | None]]:
        return {}

    def __reduce__(self) -> Any:
        return Amendments, (self.name, self.settings, self.scoped, self.replacements)


def _converted(parameter: Parameter, value: Any, origin: Any, fixed: bool = False) -> Setting | None:
    try:
        value = parameter.kind.convert(parameter.name, value)
    except OddsmithError:  # it is meant for another game's setting of that name
        return None
    return Setting(parameter.name, parameter.kind.shared_as, value, fixed, origin)


class Ruleset:
    """The settings that a rule is handed, and the edition. It never changes.

    Of two settings that both apply, the later one holds. Any call's wins over the edition's.
    """

    def __init__(self, settings: Iterable[Setting] = (), edition: Amendments | None = None) -> None:
        kept: dict[tuple[str, Hashable], Setting] = {}
        for setting in settings:
            kept.pop((setting.name, setting.shared_as), None)
            kept[setting.name, setting.shared_as] = setting
        self._settings, self.edition = tuple(kept.values()), edition
        self.key: Hashable = (
            edition and edition.key,
            *[
                (*name, setting.fixed, setting.origin, key_of(setting.value))
                for name, setting in kept.items()
            ],
        )

    def __iter__(self) -> Iterator[Setting]:
        return iter(self._settings)

    def __reduce__(self) -> Any:
        return Ruleset, (self._settings, self.edition)

    def plus(self, settings: list[Setting]) -> "Ruleset":
        return Ruleset([*self._settings, *settings], self.edition) if settings else self

    def of_edition(self, edition: Amendments | None) -> "Ruleset":
        return self if edition is self.edition else Ruleset(self._settings, edition)

    def setting_for(self, parameter: Parameter) -> Setting:
        """What holds for a parameter that was not given in the call; if nothing does, its default."""
        found = None if parameter.kind.shared_as is None else self._handed_down(parameter)
        if self.edition and (found is None or found.origin == "default"):
            found = self.edition.setting_for(parameter) or found
        return found or Setting(parameter.name, parameter.kind.shared_as, parameter.default, False, "default")

    def _handed_down(self, parameter: Parameter) -> Setting | None:
        """The latest setting that a calling rule has for the parameter."""
        for setting in reversed(self._settings):
            if setting.name != parameter.name:
                continue
            if setting.shared_as == parameter.kind.shared_as:
                return setting
            if setting.shared_as is None and (
                found := _converted(parameter, setting.value, "call", setting.fixed)
            ):
                return found
        return None


@dataclass
class SharedWork:
    """What the rules behind one answer share: the account of what they read, and what they worked out."""

    usage: Usage = field(default_factory=Usage)
    nodes: dict[Hashable, Node] = field(default_factory=dict)
    made: dict[Hashable, Node] = field(default_factory=dict)  # by the calls that made them
    plain: set[Any] = field(default_factory=set)  # the definitions of the rules that have failed an audit
    audits: dict[Any, Any] = field(default_factory=dict)  # by definition
    called: dict[Any, None] = field(default_factory=dict)  # the definitions of the rules that ran
    may_exclude: dict[Any, bool] = field(default_factory=dict)  # by definition: whether it has a condition
    # If the code could tell a word or a dict from its wrapper: each function, and the keys that it asks for.
    tell_copies: dict[Any, set[str]] = field(default_factory=dict)

    def note_code(self, functions: Sequence[FunctionType]) -> None:
        """Take note of a user's functions that may throw rules."""
        if line_that_tells_copies(functions):
            self.tell_copies |= {function: keys_asked_by(function) for function in functions}

    def __reduce__(self) -> Any:
        return SharedWork, ()


@dataclass(frozen=True)
class Scope:
    """Where a node is worked out: under a ruleset, and as a part of one answer."""

    ruleset: Ruleset = field(default_factory=Ruleset)
    run: SharedWork = field(default_factory=SharedWork)

    @property
    def usage(self) -> Usage:
        return self.run.usage

    def adopted(self, node: Node) -> Node:
        """The node under this ruleset, or its twin from an earlier call, which has its odds already."""
        node, nodes = node.under(self), self.run.nodes
        if node.holds_objects:  # the twin's may have changed since
            return node
        if len(nodes) > MOST_NODES:
            nodes.clear()
        return nodes.setdefault(node.key, node)
