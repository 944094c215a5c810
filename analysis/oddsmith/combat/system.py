"""A combat system as the engine needs it: a subclass of Fighter, read and checked."""

import inspect
import sys
import typing
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from types import FunctionType
from typing import Any, ClassVar

from oddsmith.combat.actions import (
    Action,
    actions_from_hooks,
    check_cost,
    declared_action,
)
from oddsmith.combat.class_code import ClassCode, code_of, mentioned_by, place_of, with_helpers
from oddsmith.combat.fields import PLACE, Field, field_from, taken_apart
from oddsmith.combat.fighter import Fighter, declared_by
from oddsmith.combat.hook_checks import check_cached_methods, check_class_tests, check_hooks, keywords_of
from oddsmith.combat.plans import ACTIONS, ActionList, ListEntry, Plan
from oddsmith.combat.roles import HOOKS
from oddsmith.combat.type_tests import TypeTests
from oddsmith.engine.calls import source_code
from oddsmith.engine.calls.references import References
from oddsmith.engine.rules.definition import Definition, rules_among
from oddsmith.engine.rules.parameters import REQUIRED, Constant, Kind, Parameter, Reading
from oddsmith.errors import OddsmithError, located, quoted
from oddsmith.text.language import phrase, say
from oddsmith.text.spelling import unknown

# The engine sets these, and no hook changes them.
GIVEN = ("name", "count", "in_party", PLACE)


def _is_a_column(field: Field) -> bool:
    """Tells whether a roster can give this field."""
    return (
        field.name not in ("full_lp", "in_party") and not field.name.startswith("_") and not field.is_a_link
    )


class System:
    """What a subclass of Fighter declares.

    `fields` are a fighter's whole state. Of those, a roster gives the `columns`, and the `links` hold another
    fighter. `settings` are the class's readings and constants, by the attribute that hooks read them as.

    `hooks` are all the functions that a fight calls. Each has one of the `roles`, and `keywords` has the
    readings and constants that it takes as parameters. `actions` are made of hooks, and `default_plan` lists
    them for a row that has no list of its own. `hints` are the class's annotations, if they have been looked
    up already.
    """

    def __init__(self, fighter: type[Fighter], hints: dict[str, Any] | None = None) -> None:
        declared = declared_by(fighter)
        self.fighter, self.name, self.ties = fighter, str(declared["name"]), str(declared["ties"])
        self._assumes: tuple[tuple[str | None, str], ...] = declared["assumes"]
        self.fields: dict[str, Field] = {}
        self.settings: dict[str, Parameter] = {}
        self._code = ClassCode(fighter)
        with located(self.name):
            self._hints = hints or self._type_hints()
            self._read_annotations(dict(self._hints))
        self._add_readings(declared["readings"])
        self.links = [field for field in self.fields.values() if field.is_a_link]
        if self.links:
            self.fields[PLACE] = field_from(PLACE, int, 0)
        self.columns = {name: field for name, field in self.fields.items() if _is_a_column(field)}
        hooks = self._code.members.keys() - self.fields.keys() - self._code.marked.keys()
        self.hooks: dict[str, FunctionType] = {
            name: self._code.members[name] for name in HOOKS if name in hooks
        }
        self.roles = {name: HOOKS[name] for name in self.hooks}
        self.actions = self._read_actions()
        self.keywords = {
            name: keywords_of(self.name, name, self.roles[name], function)
            for name, function in self.hooks.items()
        }
        check_hooks(self.name, self._code, self.hooks, self.actions)
        check_cached_methods(self._code, self.fields)
        # What has been found out about the code of some hooks.
        self._reached: dict[frozenset[str], tuple[dict[str, Any], set[str]]] = {}
        self._rules: dict[frozenset[str], list[Definition]] = {}
        self._parameters: dict[tuple[str, ...], dict[str, Parameter]] = {}
        self.field_uses: dict[frozenset[str], Any] = {}  # by field_use.py
        if not self.is_built_in and "type" in self.members_reached(self.hooks)[1]:
            check_class_tests(self._code, [base.__name__ for base in fighter.__mro__])
        self.default_plan = self._add_action_column(declared["actions"])
        for hook, _ in self._assumes:
            if hook and hook not in (*HOOKS, *self.actions):
                raise unknown("hook", hook, [*HOOKS, *self.actions], f"{self.name}, assumes")

    def __repr__(self) -> str:
        return f"<combat system {self.name}>"

    def _type_hints(self) -> dict[str, Any]:
        """Returns the annotations. Those that are text are looked up among the methods' globals.

        A house-rule file is no module, in which Python would look for them.
        """
        names: dict[str, Any] = {}
        for member in self._code.members.values():
            if isinstance(member, FunctionType):
                names |= member.__globals__ | getattr(inspect.unwrap(member), "__globals__", {})
        names |= {base.__name__: base for base in self.fighter.__mro__ if issubclass(base, Fighter)}
        try:
            return typing.get_type_hints(self.fighter, localns=names, include_extras=True)
        except NameError as error:
            raise OddsmithError(
                say("a field's type cannot be looked up: name '{name}' is not defined", name=error.name)
            ) from None

    def _read_annotations(self, hints: dict[str, Any]) -> None:
        """Sorts the class's annotations and constants into fields and settings."""
        for name, member in self._code.members.items():
            if isinstance(member, Constant):
                hints.pop(name, None)
                self.settings[name] = Parameter(name.removesuffix("_"), member, member.book, member.usual)
        for name, hint in hints.items():
            if hint is ClassVar or typing.get_origin(hint) is ClassVar:
                continue
            default = self._code.members.get(name, vars(Fighter).get(name, REQUIRED))
            kinds = [extra for extra in taken_apart(hint)[1] if isinstance(extra, Kind)]
            if kinds and (kind := kinds[-1]).shared_as is not None:
                book = kind.book if isinstance(kind, Constant) else kind.usual[0]
                default = book if default is REQUIRED else kind.convert(name, default)
                # `rest_` is the setting `rest`, whose own name is taken.
                self.settings[name] = Parameter(name.removesuffix("_"), kind, default, kind.usual)
                continue
            if isinstance(default, FunctionType | property):
                raise OddsmithError(say("'{name}' is both a field and a method; rename one", name=name))
            if name in ("out", "strike"):
                raise OddsmithError(
                    say("a field cannot be called '{name}', as that is a hook; rename it", name=name)
                )
            self.fields[name] = field_from(name, hint, default)
            if name.startswith("_") and self.fields[name].required:
                raise OddsmithError(say("the field '{name}' is no column, so it needs a default", name=name))
        if self.fields["lp"].type is not int:
            raise OddsmithError(say("the field 'lp' must be an int"))

    def _add_readings(self, readings: Mapping[str, Sequence[Any]]) -> None:
        for name, options in readings.items():
            if isinstance(options, str) or not options:
                raise OddsmithError(
                    say("{system}: the reading '{name}' needs a list of options", system=self.name, name=name)
                )
            self.fields.pop(name, None)
            self.settings[name] = Parameter(name, Reading(tuple(options)), options[0], tuple(options))

    # Actions.

    def _read_actions(self) -> dict[str, Action]:
        """Returns the actions in the order of the class, and adds the hooks that they are made of.

        Those that are written as pairs of hooks keep their usual order among themselves.
        """
        from_hooks, actions = list(actions_from_hooks(self.hooks)), []
        names = {action.name for action in from_hooks}
        for name, member in self._code.members.items():
            if options := self._code.marked.get(name):
                with located(f"{place_of(member)}, {name}"):
                    action, hooks = declared_action(name, member, options)
                    check_cost(action.cost, self.fields, self.numbers)
                if name == "strike" and "strikes" in self.hooks and not action.times:
                    action = replace(action, times="strikes")
                for hook, (function, role) in hooks.items():
                    self.hooks[hook], self.roles[hook] = function, role
                actions.append(action)
            elif name in names:
                actions.append(from_hooks.pop(0))
        return {action.name: action for action in actions}

    @property
    def numbers(self) -> list[str]:
        """The fields that a cost or a proviso can name."""
        return [
            name for name, field in self.fields.items() if field.type in (int, bool) and name not in GIVEN
        ]

    def _add_action_column(self, default: str | None) -> Plan:
        """Adds the column `actions`, and returns the list of a row that leaves it empty."""
        kind = ActionList(actions=self.actions, numbers=self.numbers)
        if self.has_action_column:
            self.columns[ACTIONS] = Field(ACTIONS, str, kind, None, may_be_none=True)
        elif self.declares_actions:
            raise OddsmithError(
                say(
                    "{system}: the column 'actions' lists what a row can do, so no field can have that "
                    "name. Rename yours. A default list goes after Fighter, as in {example}",
                    system=self.name,
                    example=f'{self.fighter.__name__}(Fighter, actions="{next(iter(self.actions))}")',
                )
            )
        with located(f"{self.name}, {ACTIONS}"):
            return kind.convert(ACTIONS, default) if default else Plan.of(map(ListEntry, self.actions))

    @property
    def has_action_column(self) -> bool:
        return ACTIONS not in self.fields

    @property
    def declares_actions(self) -> bool:
        """Whether a user has marked any method as an action."""
        return self._code.has_own_actions

    @cached_property
    def reaches_the_fallen(self) -> bool:
        """Whether an action can be taken against a foe who is out."""
        return any(action.fallen and action.is_against_foes for action in self.actions.values())

    @cached_property
    def countdowns(self) -> list[str]:
        """The fields of the type `Rounds`."""
        return [name for name, field in self.fields.items() if field.counts_down]

    # What results say of the system.

    @property
    def cautions(self) -> list[str]:
        """A sentence for each method that has no effect."""
        return [
            phrase(
                "{file}, line {line}: {name} is no hook, and no hook calls it, so it has no effect."
                " The hooks are {hooks}.",
                file=code_of(function).co_filename,
                line=code_of(function).co_firstlineno,
                name=quoted(name),
                hooks=", ".join(HOOKS),
            )
            for name, function in self._code.unused.items()
        ]

    def assumptions(self, hooks: Container[str] | None = None) -> list[str]:
        """Returns what is assumed where these hooks or actions may be called; by default, in most fights."""
        hooks = {*HOOKS, *self.default_plan.actions} if hooks is None else hooks
        return [sentence for hook, sentence in self._assumes if hook is None or hook in hooks]

    # What the hooks' code reaches.

    def members_reached(self, hooks: Iterable[str]) -> tuple[dict[str, Any], set[str]]:
        """Returns these hooks with what they use of the class, and every name that all of those mention."""
        names = frozenset(hook.partition(".")[0] for hook in hooks if hook in self.hooks)
        if names not in self._reached:
            self._reached[names] = self._code.reach(names, data={*self.fields, *self.settings})
        return self._reached[names]

    def hooks_for(self, actions: Container[str]) -> list[str]:
        """Returns the hooks that may be called where the fighters have only these actions."""
        others = [action for name, action in self.actions.items() if name not in actions]
        unused = {hook for action in others for hook in action.hooks}
        return [hook for hook in self.hooks if hook not in unused]

    def names_a_link(self, hook: str) -> bool:
        """Tells whether a hook's code mentions a field that holds a fighter."""
        return any(link.name in self.members_reached([hook])[1] for link in self.links)

    def mentions(self, name: str) -> bool:
        """Tells whether any hook, or a helper or rule that it reaches, has that name in its code."""
        return name in self._mentioned

    @cached_property
    def _mentioned(self) -> set[str]:
        rules = [rule for named in self.rules() for rule in (named, *named.builds_on) if not rule.game]
        helpers = with_helpers([rule.function for rule in rules])
        return self.members_reached(self.hooks)[1] | mentioned_by(helpers)

    @property
    def type_tests(self) -> TypeTests:
        return self._code.type_tests

    @property
    def members(self) -> Mapping[str, Any]:
        """All that the class and its bases define, but not what Fighter does."""
        return self._code.members

    @property
    def is_built_in(self) -> bool:
        """Whether all its code is from a game of ours. Such a system is neither vetted nor audited."""
        return self._code.is_built_in

    def parameters(self, hooks: Iterable[str] | None = None) -> dict[str, Parameter]:
        """Returns the readings and constants that these hooks read, themselves or through rules."""
        hooks = [name for name in (self.hooks if hooks is None else hooks) if name in self.hooks]
        if (key := tuple(hooks)) not in self._parameters:
            self._parameters[key] = self._read_by(hooks)
        return dict(self._parameters[key])

    def _read_by(self, hooks: list[str]) -> dict[str, Parameter]:
        _, mentioned = self.members_reached(hooks)
        found: list[Parameter] = []
        for rule in self.rules(hooks):
            found += [parameter for parameter in rule.parameters.values() if parameter.is_of_the_game]
        found += [setting for name, setting in self.settings.items() if name in mentioned]
        for hook in hooks:
            found += self.keywords[hook].values()
        by_name = {parameter.name: parameter for parameter in found}
        return {name: replace(parameter, positional=False) for name, parameter in by_name.items()}

    def rules(self, hooks: Iterable[str] | None = None) -> list[Definition]:
        """Returns the rules that these hooks name; by default, that any hook does."""
        key = frozenset(self.hooks if hooks is None else hooks)
        if key not in self._rules:
            references = References([Fighter.rest], self.members_reached(key)[0])
            self._rules[key] = list(dict.fromkeys(rules_among(references.ours)))
        return self._rules[key]

    def __reduce__(self) -> Any:
        module = sys.modules.get(self.fighter.__module__)
        if module and "cloudpickle" in sys.modules and not module.__name__.startswith("oddsmith."):
            with suppress(ValueError):
                sys.modules["cloudpickle"].register_pickle_by_value(module)  # a worker may not have the file
        sources = source_code.sources_of(helper.__code__ for helper in with_helpers(self._code.all_methods))
        # A worker may not be able to look the hints up.
        return source_code.made_with, (sources, System, self.fighter, self._hints)


def _all_members(fighter: type[Fighter]) -> list[Any]:
    return [member for base in fighter.__mro__[:-1] for member in vars(base).values()]


@cache
def _built_in() -> dict[type[Fighter], tuple[System, list[Any]]]:
    """Returns the built-in systems that have been read, each with the members that its class had then."""
    return {}


def system_of(fighter: Any) -> System:
    """Returns the system of a subclass of Fighter.

    A user's class is read anew each time, since a notebook may have changed it or what it refers to.
    """
    if isinstance(fighter, System):
        return fighter
    if not (isinstance(fighter, type) and issubclass(fighter, Fighter)) or fighter is Fighter:
        raise OddsmithError(
            say("a combat system is a subclass of Fighter, not {value}", value=quoted(fighter))
        )
    if fighter in _built_in():
        system, members = _built_in()[fighter]
        if list(map(id, members)) == list(map(id, _all_members(fighter))):
            return system
    system = System(fighter)
    if system.is_built_in:
        _built_in()[fighter] = system, _all_members(fighter)
    return system
