"""What the server offers: the page's files, and /ask, which answers in lines of JSON as the work goes on."""

import asyncio
import json
import mimetypes
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from oddsmith import __version__
from oddsmith.errors import OddsmithError
from oddsmith.text import language
from oddsmith.text.language import count, say
from oddsmith.web import questions
from oddsmith.web.guard import OwnPageOnly
from oddsmith.web.watching import WatchedFiles
from oddsmith.web.workers import Workers

MOST_OPEN_QUESTIONS = 32
mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text, which no browser runs


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


async def _question_in(request: Request) -> questions.Question | Response:
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        return _refusal(415, say("The app takes its questions as JSON."))
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > questions.MAX_BYTES:
            limit = questions.MAX_BYTES // 10**6
            return _refusal(413, say("This is more than the app's limit of {limit} MB.", limit=limit))
    try:
        return questions.QUESTION.validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"][1:]))[:100] or "JSON"
        if most := fault.get("ctx", {}).get("max_length"):
            message = say("{place}: longer than the app's limit of {limit}.", place=place, limit=count(most))
            return _refusal(413, message)
        return _refusal(400, say("{place}: the app cannot make sense of this.", place=place))


class _Asking:
    """The route /ask. The work ends when the page stops listening."""

    def __init__(self, workers: Workers, files: Sequence[str]) -> None:
        self._workers, self._files = workers, tuple(files)
        self._threads, self._open = ThreadPoolExecutor(MOST_OPEN_QUESTIONS), 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        lang = asked if (asked := request.query_params.get("lang")) in language.LANGUAGES else "en"
        with language.speaking(lang), suppress(ClientDisconnect):
            question = await _question_in(request)
            if self._open >= MOST_OPEN_QUESTIONS:
                question = _refusal(503, say("The app is busy with too many questions at once."))
            if isinstance(question, Response):
                return await question(scope, receive, send)
            self._open += 1
            try:
                await self._answer(question, language.current(), receive, send)
            finally:
                self._open -= 1

    async def _answer(self, question: questions.Question, lang: str, receive: Receive, send: Send) -> None:
        loop, abandoned, lines = asyncio.get_running_loop(), threading.Event(), asyncio.Queue[bytes]()

        def hear(line: bytes) -> None:
            with suppress(RuntimeError):  # the server has shut down
                loop.call_soon_threadsafe(lines.put_nowait, line)

        def work() -> None:
            try:
                with language.speaking(lang):
                    self._workers.ask((question, lang, self._files), hear, abandoned)
            except OddsmithError as error:
                hear(json.dumps({"error": str(error)}).encode() + b"\n")
            finally:
                hear(b"")

        # The body has been read, so all that can still come is that the page has gone.
        gone = asyncio.ensure_future(receive())
        gone.add_done_callback(lambda _: abandoned.set())
        loop.run_in_executor(self._threads, work)
        try:
            kind = [(b"content-type", b"application/x-ndjson")]
            await send({"type": "http.response.start", "status": 200, "headers": kind})
            while line := await lines.get():
                await send({"type": "http.response.body", "body": line, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            gone.cancel()


def _start(lang: str | None, _: Request) -> Response:
    limits = {"expressions": questions.MAX_EXPRESSIONS, "rows": questions.MAX_ROWS}
    german = language.catalogue("de")["app"]
    return JSONResponse({"version": __version__, "lang": lang, "limits": limits, "german": german})


def _files(files: Sequence[str], watched: WatchedFiles, _: Request) -> Response:
    return JSONResponse({"files": files, "version": watched.version()})


def application(
    workers: Workers, files: Sequence[str], watched: WatchedFiles, lang: str | None, port: int
) -> ASGIApp:
    """`files` are the house-rule files, and `lang` is the language that the page starts in."""
    routes = [
        Route("/start", partial(_start, lang)),
        Route("/files", partial(_files, files, watched)),
        Route("/ask", _Asking(workers, files), methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return OwnPageOnly(Starlette(routes=routes), port)
