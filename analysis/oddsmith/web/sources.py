"""What the page may name: the built-in games, and the files that were named at the start.

Every name that could be taken for a path passes through here.
"""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from types import ModuleType
from typing import cast

from oddsmith.combat.system import System
from oddsmith.errors import OddsmithError, quoted
from oddsmith.inputs.house_rules import load_house_file
from oddsmith.inputs.names import built_in_rules, game, game_names
from oddsmith.inputs.systems import built_in_systems, find_system
from oddsmith.text.language import say
from oddsmith.text.spelling import unknown
from oddsmith.web.questions import Named


class Sources:
    def __init__(self, files: Sequence[str]) -> None:
        self.files = files

    def source(self, source: str) -> str:
        if source not in (*game_names(), *self.files):
            raise _not_started_with(source)
        return source

    def module(self, source: str) -> ModuleType:
        if self.source(source) in self.files:
            return load_house_file(Path(source))
        return cast(ModuleType, game(source))

    def rule(self, named: Named) -> str:
        """As it is typed."""
        if self.source(named.source) in self.files:
            return _within(named, "rule")
        if (name := f"{named.source}.{named.name}") not in built_in_rules():
            raise unknown("rule", name, built_in_rules())
        return name

    def system_name(self, named: Named) -> str:
        """As it is typed after --rules."""
        if self.source(named.source) in self.files:
            return _within(named, "combat system")
        if named.name not in built_in_systems():
            raise unknown("combat system", named.name, built_in_systems())
        return named.name

    def system(self, named: Named) -> System:
        return find_system(self.system_name(named))

    def like(self, path: str) -> str:
        """The source that an opened file means. Its paths start at a folder that the browser keeps secret."""
        if path.casefold() in game_names():
            return path.casefold()
        if not path.lower().endswith(".py"):
            raise unknown("game", path, game_names())
        parts = PureWindowsPath(path).parts

        def shared_ending(file: str) -> int:
            own = PureWindowsPath(Path(file).resolve()).parts
            return max(n for n in range(len(own) + 1) if n == 0 or own[-n:] == parts[-n:])

        scores = [shared_ending(each) for each in self.files]
        if not any(scores):
            raise _not_started_with(path)
        if scores.count(max(scores)) > 1:
            raise OddsmithError(
                say("{file} could be several of the app's files; start it with one", file=quoted(path))
            )
        return self.files[scores.index(max(scores))]


def _within(named: Named, kind: str) -> str:
    if not named.name.isidentifier():
        raise unknown(kind, named.name, (), named.source)
    return f"{named.source}:{named.name}"


def _not_started_with(file: str) -> OddsmithError:
    return OddsmithError(
        say(
            "This needs {file}. The app runs only files that are named at its start, as in: "
            "oddsmith app house.py",
            file=quoted(file),
        )
    )
