"""What a review finds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Any

from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Listing, Shown

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 8


@dataclass(frozen=True)
class Fix:
    """`settings` go into `edition`, or into any call of the rule."""

    settings: dict[str, Any]
    message: str


@dataclass(frozen=True)
class Finding:
    """`where` gives the stretch as [from, to], and the values that other parameters had meanwhile."""

    kind: str
    rule: str
    measure: str | None
    parameter: str | None
    where: dict[str, Any]
    message: str
    also_in: tuple[str, ...] = ()
    minor: bool = False
    fix: Fix | None = None
    almost: bool = False  # "never" or "always" has a few exceptions

    def _paragraph(self, number: int) -> str:
        kind = language.term(self.kind)
        if self.almost:
            kind = say("almost never pays") if self.kind == "never_pays" else say("almost always pays")
        kind = language.capitalised(kind) + (f", {say('minor')}" if self.minor else "")
        text = f"{number}. {kind} ({language.title(self.rule)}): {self.message}"
        if self.also_in:
            text += " " + say("Also in: {rules}.", rules=language.listed(map(language.title, self.also_in)))
        return f"{text} {say('Fix: {fix}', fix=self.fix.message)}" if self.fix else text


class Findings(Shown, list[Finding]):
    """A list of findings, those that matter most first. It prints without the minor ones."""

    def __init__(
        self,
        findings: Iterable[Finding],
        notes: Sequence[str],
        how: Mapping[str, Any],
        tables: Sequence[Listing] = (),
    ) -> None:
        list.__init__(self, findings)
        self._account, self._how, self._lang = notes, how, language.current()
        self._tables = tables

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(map(asdict, self)), columns=[each.name for each in fields(Finding)])

    def _listings(self) -> list[Listing]:
        return findings_listings(self, with_minor=False, how="to_frame()")

    def _document(self) -> dict[str, Any]:
        return {"findings": list(map(asdict, self)), **self._how}

    def _notes(self) -> Sequence[str]:
        return self._account


def findings_listings(findings: Findings, with_minor: bool, how: str) -> list[Listing]:
    """`how` is what the reader types to see the minor ones."""
    shown = [each for each in findings if with_minor or not each.minor]
    lines = [each._paragraph(number) for number, each in enumerate(shown, 1)]
    if not shown:
        lines.append(
            say("Nothing that was checked would matter at the table.") if findings else say("No findings.")
        )
    if rest := len(findings) - len(shown):
        lines.append(say("Minor findings, which {how} lists: {count}.", how=how, count=rest))
    if findings._tables:
        return [
            Listing("", [], [], paragraphs=lines),
            *findings._tables,
            Listing("", [], [], findings._notes()),
        ]
    return [Listing("", [], [], paragraphs=lines, notes=findings._notes())]
