"""Answering one question, in a worker. Each line that is sent adds to what the page knows of the answer."""

import base64
import re
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from oddsmith import progress
from oddsmith.errors import OddsmithError
from oddsmith.output.exports.export import as_json
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.web import editions, forms, grids, questions, shown, spreadsheets
from oddsmith.web.requests import in_the_pages_words
from oddsmith.web.sources import Sources

Data = dict[str, Any]
_SECONDS_BETWEEN_REPORTS = 0.15


def answer(
    question: questions.Question, lang: str, files: Sequence[str], send: Callable[[bytes], None]
) -> None:
    reported, is_odds = time.monotonic(), isinstance(question, questions.Calculation)

    def report(activity: str, share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            send(as_json({"progress": {"activity": language.translated(activity), "share": share}}))

    with language.speaking(lang, in_print=True), progress.watching(report):
        try:
            for part in _parts(question, Sources(files)):
                send(as_json(part))
        except OddsmithError as error:
            send(as_json({"error": in_the_pages_words(str(error)) if is_odds else str(error)}))
        except MemoryError:
            send(as_json({"error": say("This needs more memory than the app allows; ask for less.")}))
        except Exception as error:
            traceback.print_exc()
            cause = f"{type(error).__name__}: {error}"
            send(as_json({"error": say("oddsmith ran into a fault of its own: {cause}", cause=cause)}))


def _parts(question: questions.Question, sources: Sources) -> Iterator[Data]:
    match question:
        case questions.Contents(source=source):
            yield {"contents": forms.contents(sources, source)}
        case questions.Form(ask="rule_form", of=named):
            yield forms.rule_form(sources, named)
        case questions.Form(ask="edition_form", of=named):
            yield forms.edition_form(sources, named.source)
        case questions.Form(of=named):
            yield forms.system_form(sources, named)
        case questions.OpenRoster() | questions.OpenEdition():
            yield _opened(question, sources)
        case questions.SaveRoster(system=named, rows=rows):
            separator = ";" if language.current() == "de" else ","
            yield {"file": shown.encoded(grids.as_csv(rows, sources.system(named), separator))}
        case questions.SaveEdition(edition=edition):
            yield {"file": shown.encoded(editions.as_toml(edition, sources))}
        case questions.SaveTables(format=ending, tables=tables):
            write = {"csv": spreadsheets.as_csv, "xlsx": spreadsheets.as_xlsx, "docx": spreadsheets.as_docx}[
                ending
            ]
            yield {"file": shown.encoded(write(tables))}
        case _:
            yield from shown.odds(question, sources)


def _opened(question: questions.OpenRoster | questions.OpenEdition, sources: Sources) -> Data:
    try:
        data = base64.b64decode(question.base64, validate=True)
    except ValueError:
        raise OddsmithError(say("The file did not arrive whole.")) from None
    try:
        if isinstance(question, questions.OpenRoster):
            return grids.opened(data, question, sources)
        return {"edition": editions.opened(data, sources, question.name.removesuffix(".toml"))}
    except OddsmithError as error:
        raise OddsmithError(
            re.sub(rf"{questions.UPLOAD}\.\w+", lambda _: question.name, str(error))
        ) from None
