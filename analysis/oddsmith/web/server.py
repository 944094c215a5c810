"""Starting and stopping the server."""

import errno
import socket
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn

from oddsmith.errors import OddsmithError
from oddsmith.inputs.files import read_bytes
from oddsmith.text.language import say
from oddsmith.web.routes import application
from oddsmith.web.watching import WatchedFiles
from oddsmith.web.workers import Workers

_HOST = "127.0.0.1"


class _Server(uvicorn.Server):
    workers: Workers

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.workers.closed.set()  # or it would wait for every answer that is being worked out
        await super().shutdown(sockets)


def _listening(port: int) -> socket.socket:
    if not 0 <= port < 2**16:
        raise OddsmithError(say("--port takes a number from 0 to 65535, not {port}", port=port))
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        message = (
            say("port {port} is in use, perhaps by this app; --port 0 picks a free one", port=port)
            if error.errno == errno.EADDRINUSE
            else say("port {port} cannot be used; --port 0 picks a free one", port=port)
        )
        raise OddsmithError(message) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # an answer comes in several small pieces
    return listener


def serve(files: Sequence[str], port: int, opens_browser: bool, lang: str | None) -> None:
    """Until Ctrl-C."""
    files = [str(Path(each).expanduser()) for each in dict.fromkeys(files)]
    for each in files:
        if not each.lower().endswith(".py"):
            raise OddsmithError(
                say("{file}: is no house-rule file (.py). Open rosters and editions on the page", file=each)
            )
        read_bytes(each)
    with _listening(port) as listener:
        port, watched = listener.getsockname()[1], WatchedFiles(files)
        workers = Workers(watched)
        app, address = application(workers, files, watched, lang, port), f"http://{_HOST}:{port}/"
        server = _Server(
            uvicorn.Config(app, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=3)
        )
        server.workers = workers
        print(say("oddsmith is at {address} – Ctrl-C stops it.", address=address), flush=True)
        workers.get_ready()
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        try:
            server.run([listener])
        finally:
            workers.close()
