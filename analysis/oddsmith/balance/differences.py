"""What an edition sets differently, in words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddsmith.engine import Roll
from oddsmith.engine.rules.definition import Definition
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, applied, book_of, edition, fits
from oddsmith.inputs.names import rules_by_name, rules_of
from oddsmith.text import language
from oddsmith.text.language import say


def spelt(value: Any) -> str:
    """A value as one would type it, the same for `1d10`, `W10` and `d(10)`."""
    text = repr(value) if isinstance(value, Roll) else str(value)
    text = re.sub(r"(?<![^\W\d])[dDwW](?=[0-9%])", "d", text)
    return re.sub(r"(?<![\w.])1d(?=[0-9%])", "d", text)


def in_words(value: Any) -> str:
    if isinstance(value, bool):
        return language.word("yes" if value else "no")
    return language.word(spelt(value) if isinstance(value, str | Roll) else value)


def rule_title(name: str) -> str:
    """In print, a house rule's name becomes words."""
    is_own = name.isidentifier() and not language.as_typed()
    return language.capitalised(name.replace("_", " ")) if is_own else language.title(name)


@dataclass(frozen=True)
class Difference:
    """A setting, of one `rule` or of all, or with no `setting` a rule that is replaced.

    `before` has several values where the rules differed, and none where they had no value.
    """

    setting: str
    rule: str
    before: list[Any]
    after: Any

    @property
    def subject(self) -> str:
        if self.setting and self.rule:
            return f"{language.term(self.setting)} ({rule_title(self.rule)})"
        return language.term(self.setting) if self.setting else rule_title(self.rule)

    def sides(self) -> tuple[str, str]:
        if not self.setting:
            before, after = (
                say("house rule") if each else say("book") for each in (*self.before, self.after)
            )
            return before, f"{after} ({Path(self.after).name})" if self.after else after
        return " / ".join(map(in_words, self.before)) or "–", in_words(self.after)


def book_edition(of: Edition) -> Edition:
    return edition(book_of(of))


def is_amended(game: Edition) -> bool:
    return bool(game.name or game.settings or game.replaced)


def own_rules(game: Edition) -> list[Definition]:
    """As in the book, and without the built-in rules that a house-rule file imports."""
    return [each for each in dict.fromkeys(rules_of(book_of(game))) if each.game in ("", game.game)]


def under(chosen: Edition | None, rule: Definition) -> Definition:
    """The rule of another game stays as it is, though it may have a `target` too."""
    return applied(chosen, rule) if chosen and fits(chosen, rule) else rule


def check_fits(chosen: Edition, rules: Sequence[Definition], place: str) -> None:
    """An edition that reaches none of the rules would only lend them its name."""
    if not any(fits(chosen, rule) for rule in rules):
        raise OddsmithError(
            say(
                "{place}: has no rule of {game}, which is the game of this edition",
                place=place,
                game=chosen.game,
            )
        )


def differences(before: Edition, after: Edition) -> list[Difference]:
    """Without the settings that are given, and are as they were."""
    old, new, found = rules_by_name(before), rules_by_name(after), []
    if list(old) != list(new):
        raise OddsmithError(
            say("these are editions of two games: {first} and {second}", first=before.game, second=after.game)
        )
    for key in after.settings | before.settings:
        short, _, name = key.rpartition(".")
        readers = [short] if short else [each for each in new if f"{each}.{name}" not in after.settings]
        pairs = [
            (
                (old[each] if old[each].takes(name) else new[each].book).parameter(name),
                new[each].parameter(name),
            )
            for each in readers
            if new[each].takes(name) and (old[each].takes(name) or new[each].book.takes(name))
        ]
        if changed := [(was, now) for was, now in pairs if spelt(was.default) != spelt(now.default)]:
            values = {spelt(was.default): was.default for was, _ in changed if not was.required}
            now = changed[0][1]
            found.append(Difference(name, short and new[short].name, list(values.values()), now.default))
    for short in after.replaced | before.replaced:
        if (source := before.replaced.get(short, "")) != (other := after.replaced.get(short, "")):
            found.append(Difference("", new[short].name, [source], other))
    return found


def game_title(of: Edition) -> str:
    """A house-rule file goes by its name."""
    if of.game.lower().endswith(".py"):
        return language.capitalised(Path(of.game).stem.replace("_", " "))
    return language.title(of.game)
