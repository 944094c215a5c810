"""What an edition sets differently, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddsmith.balance.wording import in_words, spelt
from oddsmith.engine.rules.definition import Definition
from oddsmith.errors import OddsmithError
from oddsmith.inputs.editions import Edition, applied, book_of, edition, fits, read_by
from oddsmith.inputs.names import rules_by_name, rules_of
from oddsmith.text import language
from oddsmith.text.language import say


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
            book, house_rule = say("book"), say("house rule")
            after = f"{house_rule} ({Path(self.after).name})" if self.after else book
            return house_rule if self.before[0] else book, after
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


def read_in_fights(game: Edition) -> dict[str, Any]:
    """The settings that its combat systems read, with their values in the book."""
    return {name: readers[0][1].default for name, readers in read_by({}, book_of(game)).items()}


def _in_fights(name: str, before: Edition, after: Edition) -> Difference | None:
    """Of a setting that no rule reads, such as `targeting`."""
    book = read_in_fights(after)
    if name not in book and "." not in name:
        return None
    was, now = (side.settings.get(name, book.get(name)) for side in (before, after))
    return None if spelt(was) == spelt(now) else Difference(name, "", [] if was is None else [was], now)


def differences(before: Edition, after: Edition) -> list[Difference]:
    """Without the settings that are given, and are as they were."""
    old, new, found = rules_by_name(before), rules_by_name(after), []
    if list(old) != list(new):
        raise OddsmithError(
            say("these are editions of two games: {first} and {second}", first=before.game, second=after.game)
        )
    for key in after.settings | before.settings:
        short, _, name = key.rpartition(".")
        if short and short not in new:  # a roster's column, as in Ogre.lp
            short, name = "", key
        readers = [short] if short else [each for each in new if f"{each}.{name}" not in after.settings]
        changed = []
        for each in readers:
            earlier = old[each] if old[each].takes(name) else new[each].book
            if earlier.takes(name) and new[each].takes(name):
                was, now = earlier.parameter(name), new[each].parameter(name)
                if spelt(was.default) != spelt(now.default):
                    changed.append((was, now))
        if changed:
            values = {spelt(was.default): was.default for was, _ in changed if not was.required}
            rule = new[short].name if short else ""
            found.append(Difference(name, rule, list(values.values()), changed[0][1].default))
        elif not short and (difference := _in_fights(name, before, after)):
            found.append(difference)
    for short in after.replaced | before.replaced:
        source, other = before.replaced.get(short, ""), after.replaced.get(short, "")
        if source != other:
            found.append(Difference("", new[short].name, [source], other))
    return found


def game_title(of: Edition) -> str:
    """A house-rule file goes by its name."""
    if of.game.lower().endswith(".py"):
        return language.capitalised(Path(of.game).stem.replace("_", " "))
    return language.title(of.game)
