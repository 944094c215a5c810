"""Reading a user's file, whatever program saved it."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from oddsmith.errors import OddsmithError
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest

MAX_BYTES = 10_000_000
# A table's path, and what is to be taken from it.
WITH_PICKS = re.compile(r"(?is)(.+\.(?:xls[xm]|[ct]sv|txt))#(.+)")
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
# chardet takes a text that starts with "BM" or "OTTO" for a picture or a font, one with a control byte for
# binary, and UTF-16 that is mostly digits for Chinese. Which ASCII characters a text has says nothing about
# these encodings, so it is shown tabs and one letter in their place.
_ASCII_MASKED = bytes([0]) + b"\t" * 31 + b"e" * 96 + bytes(range(128, 256))
# The files that the running job will replace, as they were named and as the file system knows them.
_outputs: ContextVar[tuple[tuple[str, os.stat_result], ...]] = ContextVar("outputs", default=())
_given: ContextVar[Mapping[str, bytes]] = ContextVar("given")


class NoTextError(OddsmithError):
    """A picture, an archive or the like, where text was expected."""


@contextmanager
def writing_to(output: str | os.PathLike[str] | None) -> Iterator[None]:
    """Inside, the file `output` is refused as an input, by whatever link or spelling it is reached."""
    known = _outputs.get()
    if output is not None:
        with suppress(OSError, ValueError, RuntimeError):  # what is not there cannot be read
            found = Path(output).expanduser().stat()
            if stat.S_ISREG(found.st_mode):  # a terminal can be both
                known = (*known, (os.fspath(output), found))
    token = _outputs.set(known)
    try:
        yield
    finally:
        _outputs.reset(token)


@contextmanager
def given_files(files: Mapping[str, bytes]) -> Iterator[None]:
    """Inside, these names stand for this content, and the disk is not asked for them."""
    token = _given.set(files)
    try:
        yield
    finally:
        _given.reset(token)


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    if (given := _given.get({}).get(os.fspath(path))) is not None:
        return given
    try:
        with Path(path).expanduser().open("rb") as file:
            data, identity = file.read(MAX_BYTES + 1), os.fstat(file.fileno())
    except FileNotFoundError:
        folder = Path(path).parent
        close = nearest(Path(path).name, (each.name for each in folder.glob("*")), 0.75)
        message = say("{path}: no such file.", path=path)
        if not os.fspath(path).isprintable():  # in TOML and in Python, "rules\new.py" holds a line break
            message += " " + say("Write / in place of each backslash.")
        elif close:
            message += " " + say("Did you mean '{name}'?", name=folder / close)
        raise OddsmithError(message) from None
    except IsADirectoryError:
        raise OddsmithError(say("{path}: cannot be read: it is a folder", path=path)) from None
    except PermissionError:
        raise OddsmithError(
            say("{path}: cannot be read: it is locked, or open in another program", path=path)
        ) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OddsmithError(say("{path}: cannot be read: {cause}", path=path, cause=cause)) from None
    for output, its_identity in _outputs.get():
        if os.path.samestat(identity, its_identity):
            raise _written_over(os.fspath(path), output)
    if len(data) > MAX_BYTES:
        raise OddsmithError(
            say("{path}: larger than the limit of {limit} MB", path=path, limit=MAX_BYTES // 10**6)
        )
    return data


def _written_over(path: str, output: str) -> OddsmithError:
    if output == path:
        return OddsmithError(
            say("{path}: is an input, and would be written over; name another output", path=path)
        )
    return OddsmithError(
        say(
            "{path}: is an input, and would be written over as {output}; name another output",
            path=path,
            output=output,
        )
    )


def decoded(data: bytes, place: object) -> str:
    """A file's text, with every line end as a line feed."""
    import chardet

    length = len(data.rstrip(b"\x00\x1a")) or 1  # without the padding that old programs end a file with
    shown = data.translate(_ASCII_MASKED)
    encoding = chardet.detect(shown, include_encodings=_ENCODINGS, max_bytes=length)["encoding"]
    text = data.decode(encoding or "ascii", "replace").replace("\ufeff", "").rstrip("\x00\x1a")
    if encoding is None or "\x00" in text:
        raise NoTextError(say("{place}: is no text file", place=place))
    if not text.strip():
        raise OddsmithError(say("{place}: the file is empty", place=place))
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
