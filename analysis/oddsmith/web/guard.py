"""Keeping other sites out. Any page in the user's browser can send requests to 127.0.0.1."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


class OwnPageOnly:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {name + ("" if port == 80 else f":{port}") for name in ("127.0.0.1", "localhost")}

    def _is_ours(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        # Another name for this address is a site that has pointed its DNS here.
        if (host := headers.get("host", "").lower()) not in self._hosts:
            return False
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return False
        is_a_link = scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
        return is_a_link or headers.get("sec-fetch-site", "none") in ("same-origin", "none")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app if self._is_ours(scope) else PlainTextResponse("Forbidden", 403)
        await app(scope, receive, with_headers)
