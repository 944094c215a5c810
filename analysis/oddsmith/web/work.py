"""Answering one question, in a worker. Each line that is sent adds to what the page knows of the answer."""

import base64
import re
import time
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from oddsmith import progress
from oddsmith.answers import commands
from oddsmith.answers.answer import Answer
from oddsmith.answers.request import Request
from oddsmith.answers.run import Limits, Run
from oddsmith.errors import OddsmithError, UnresolvedWarning
from oddsmith.inputs.files import given_files
from oddsmith.output.exports.export import as_json
from oddsmith.output.plots.figures import on_screen
from oddsmith.text import language
from oddsmith.text.language import say
from oddsmith.text.listings import Bar, Listing
from oddsmith.web import editions, forms, grids, questions, requests
from oddsmith.web.sources import Sources

Data = dict[str, Any]
_LIMITS = Limits(questions.MAX_CELLS, questions.MAX_TRIALS)
_SECONDS_BETWEEN_REPORTS = 0.15
_TRIALS_OF_AN_ESTIMATE = 2_000
# What the page can act on, of a command's JSON.
_ACTED_ON = {"review": ("findings",), "solve": ("solution", "reached")}


def answer(
    question: questions.Question, lang: str, files: Sequence[str], send: Callable[[bytes], None]
) -> None:
    reported = time.monotonic()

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
            send(as_json({"error": str(error)}))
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
            yield forms.system_form(sources.system(named))
        case questions.OpenRoster() | questions.OpenEdition():
            yield _opened(question, sources)
        case questions.SaveRoster(system=named, side=side, rows=rows):
            separator = ";" if language.current() == "de" else ","
            yield {"file": _file(f"{side}.csv", grids.as_csv(rows, sources.system(named), separator))}
        case questions.SaveEdition(edition=edition):
            name = re.sub(r"\W+", "-", edition.name)[:60].strip("-") or "edition"
            yield {"file": _file(f"{name}.toml", editions.as_toml(edition, sources))}
        case _:
            yield from _odds(question, sources)


def _opened(question: questions.OpenRoster | questions.OpenEdition, sources: Sources) -> Data:
    try:
        data = base64.b64decode(question.base64, validate=True)
    except ValueError:
        raise OddsmithError(say("The file did not arrive whole.")) from None
    try:
        if isinstance(question, questions.OpenRoster):
            return grids.opened(data, sources.system(question.system), question.sheet)
        return {"edition": editions.opened(data, sources, question.name.removesuffix(".toml"))}
    except OddsmithError as error:
        raise OddsmithError(
            re.sub(rf"{questions.UPLOAD}\.\w+", lambda _: question.name, str(error))
        ) from None


def _file(name: str, content: bytes) -> Data:
    return {"name": name, "base64": base64.b64encode(content).decode()}


def _odds(question: questions.Odds, sources: Sources) -> Iterator[Data]:
    notices: list[str] = []
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", UnresolvedWarning)  # it stands in the notes of every result
        warnings.showwarning = lambda message, *_: notices.append(str(message))
        asked = requests.translated(question, sources)
        yield asked.remarks
        if (request := asked.request) is None:
            return
        if question.screen and request.method == "auto" and isinstance(question, questions.FightOdds):
            with given_files(asked.files):
                yield from _estimate(request)
        with given_files(asked.files), Run(request, notices.append, limits=_LIMITS) as run:
            found = commands.answer(run)
            if question.download:
                yield {"file": _download(found, run)}
                return
            assert isinstance(found, Answer)
            found = found.gist or found
            yield _shown(found, request) | {
                "notices": list(dict.fromkeys(notices)),
                "files": [_file(*each) for each in asked.files.items()],
            }
            if found.figure and (screen := question.screen):
                try:
                    yield {"figure": on_screen(found.figure, screen.width, screen.dark)}
                except OddsmithError as error:
                    yield {"no_figure": str(error)}


def _estimate(request: Request) -> Iterator[Data]:
    """A short simulation of a fight, to look at while the answer is worked out. That can take seconds."""
    if request.replay:
        return
    trials = _TRIALS_OF_AN_ESTIMATE // (1 if request.command == "fight" else 16)  # solve adds more as needed
    request = replace(request, method="simulate", trials=str(trials))
    with (
        suppress(OddsmithError),  # the answer will say what is wrong
        warnings.catch_warnings(action="ignore"),
        progress.watching(lambda *_: None),
        Run(request, lambda _: None, limits=_LIMITS) as run,
    ):
        found = commands.answer(run)
        assert isinstance(found, Answer)
        yield {"estimate": [_listing(each) for each in (found.gist or found).listings()]}


def _shown(found: Answer, request: Request) -> Data:
    acted_on = _ACTED_ON.get(request.command, ())
    return {
        "listings": [_listing(each) for each in found.listings()],
        "has_figure": found.figure is not None,
        "command": (request if found.needs_seed else replace(request, seed=None)).command_line(),
        **{key: value for key, value in (found.document() if acted_on else {}).items() if key in acted_on},
    }


def _listing(listing: Listing) -> Data:
    rows = [[cell.share if isinstance(cell, Bar) else cell for cell in row] for row in listing.rows]
    return {**vars(listing), "rows": rows}


def _download(found: Answer | str | bytes, run: Run) -> Data:
    content = run.content_of(found)
    pieces = (
        [content.encode()]
        if isinstance(content, str)
        else [content]
        if isinstance(content, bytes)
        else content
    )
    request = run.request
    subject = "" if request.command in ("odds", "fight", "solve") else request.names[0].rpartition(":")[2]
    name = "-".join(filter(None, [*re.split(r"\W+", subject.removesuffix(".py"))[-2:], request.command]))
    return _file(f"{name}.{run.format}", b"".join(pieces))
