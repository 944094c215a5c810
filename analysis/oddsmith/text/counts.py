"""Settings as one says them: "2 Jokers" and "risk 3", and lists with an "and"."""

import re
from collections.abc import Iterable, Mapping

from oddsmith.text import language
from oddsmith.text.language import say


def is_counted(name: str) -> bool:
    return name in language.catalogue(language.current())["counts"]


def counted(name: str, value: object, dative: bool = False) -> str:
    """A catalogue's [counts] have the forms for one, for several, and in German for several after "bei"."""
    forms = language.catalogue(language.current())["counts"].get(name)
    if forms and type(value) in (int, float):
        one, *several = forms.split("|")
        return (one if value == 1 else several[-dative]).format(n=language.word(value))
    if type(value) is bool:
        value = "yes" if value else "no"
    shown = language.word(
        value if isinstance(value, int | float) else re.sub(r"^1(?=d\d)", "", str(value)), name
    )
    if forms and re.fullmatch(r"\d*[dW]\d+", shown):  # "d12" says that it is a die
        return shown
    is_plain = type(value) in (int, float) or any(map(str.isdigit, shown))
    return f"{language.term(name)} {shown if is_plain else say('“{word}”', word=shown)}"


def joined(items: Iterable[str]) -> str:
    *most, last = list(items) or [""]
    return say("{first} and {last}", first=", ".join(most), last=last) if most else last


def circumstances(values: Mapping[str, object]) -> str:
    """What follows "with", or "bei"."""
    return joined(counted(name, value, dative=True) for name, value in values.items())
