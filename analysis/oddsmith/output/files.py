"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from oddsmith.errors import OddsmithError
from oddsmith.text.spelling import nearest

Destination = str | os.PathLike[str]


def check_writable(destination: Destination) -> None:
    """Say now, and not after the work, what will go wrong."""
    path = Path(destination).expanduser()
    try:
        if path.is_dir():
            raise OddsmithError(f"{destination}: is a folder; give a file name")
        if not path.parent.is_dir():
            close = nearest(
                path.parent.name, (each.name for each in path.parent.parent.glob("*") if each.is_dir())
            )
            hint = f" Did you mean '{path.parent.parent / close}'?" if close else ""
            raise OddsmithError(
                f"{destination}: cannot be written, as there is no folder '{path.parent}'.{hint}"
            )
        if path.is_file() and not os.access(path, os.W_OK):
            raise OddsmithError(f"{destination}: cannot be written: it is read-only")
        if path.is_file() or not path.exists():
            trial = _beside(path.resolve())
            trial.touch(exist_ok=False)
            trial.unlink()
    except OSError as error:
        raise _unwritable(destination, error) from None


def _beside(path: Path) -> Path:
    return path.with_name(f".oddsmith-{secrets.token_hex(6)}.tmp")


def _unwritable(destination: Destination, error: OSError) -> OddsmithError:
    return OddsmithError(f"{destination}: cannot be written: {error.strerror or error}")


def write_whole(destination: Destination, content: bytes | Iterable[bytes]) -> None:
    pieces = [content] if isinstance(content, bytes) else content
    check_writable(destination)
    path = Path(destination).expanduser()
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must be written to, and not replaced
            with path.open("wb") as file:
                file.writelines(pieces)
            return
        path = path.resolve()
        draft = _beside(path)
        try:
            with draft.open("xb") as file:
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(destination, error) from None
