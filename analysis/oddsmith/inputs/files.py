"""Reading a user's file: its bytes, within the limit on size, and its text, whatever program saved it.

A job never reads the file that it is about to write (`writing_to`). The app's uploads are not on the disk,
and are read under the names that `given_files` gives them.
"""

import os
import re
import stat
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from oddsmith.errors import OddsmithError
from oddsmith.text.language import say
from oddsmith.text.spelling import nearest

MAX_BYTES = 10_000_000
# Some of these are named only so that they can be refused for their format.
_TABLE_PATH = r".+\.(?:[ct]sv|txt|xls[xmb]?|f?ods|numbers|json)"
# A table's path, and what is to be taken from it.
WITH_PICKS = re.compile(rf"(?is)({_TABLE_PATH})#(.+)")
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "cp1252", "mac_roman"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_WITHOUT_CONTROLS = bytes.maketrans(bytes([*range(1, 9), *range(14, 32)]), b" " * 26)
# In a short file, chardet can hardly tell Windows-1252 from Mac Roman. With this much more confidence it can.
_CLEAR_LEAD = 0.01
_WORD_BEYOND_ASCII = re.compile(rb"[A-Za-z]{0,30}[\x80-\xff][A-Za-z\x80-\xff]{0,30}")
_USUAL_WORD = re.compile(r"[„“]?[A-ZÄÖÜÉ]*[a-zß-ÿ]*(’s)?[“”…]?|[–—½]")
# Old programs fill a file up with these.
_PADDING = "\x00\x1a"
# An umlaut, a dash or a quotation mark in UTF-8. No text in a one-byte encoding has these bytes in a row.
_PIECE_OF_UTF_8 = re.compile(rb"\xc3[\x84-\xbf]|\xc2\xb1|\xe2[\x80\x88][\x80-\xbf]")
# The files that the running job will replace, as they were named and as the file system knows them.
_outputs: ContextVar[tuple[tuple[str, os.stat_result], ...]] = ContextVar("outputs", default=())
_given: ContextVar[Mapping[str, bytes]] = ContextVar("given")


class NoTextError(OddsmithError):
    """A picture, an archive or the like, where text was expected."""


def is_roster(word: str) -> bool:
    """Whether a word of a command names a table, and not a rule."""
    return bool(re.fullmatch(rf"(?is){_TABLE_PATH}(#.+)?", word))


@contextmanager
def writing_to(output: str | os.PathLike[str] | None) -> Iterator[None]:
    """While this is open, the file `output` is refused as an input, under any link or spelling."""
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
    """While this is open, each of these names stands for its content, and the disk is not asked."""
    token = _given.set(files)
    try:
        yield
    finally:
        _given.reset(token)


def is_file(path: str | os.PathLike[str]) -> bool:
    """Whether `read_bytes` would find this file, on the disk or among the given ones."""
    return os.fspath(path) in _given.get({}) or Path(path).is_file()


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Returns a file's content, or raises an OddsmithError that says why it cannot be read."""
    if (given := _given.get({}).get(os.fspath(path))) is not None:
        return given
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        raise _not_found(path) from None
    except (IsADirectoryError, PermissionError):  # Windows has only the second, for a folder too
        if os.path.isdir(Path(path).expanduser()):  # noqa: PTH112 - it never raises
            raise OddsmithError(say("{path}: cannot be read: it is a folder", path=path)) from None
        raise OddsmithError(
            say("{path}: cannot be read: it is locked, or open in another program", path=path)
        ) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OddsmithError(say("{path}: cannot be read: {cause}", path=path, cause=cause)) from None
    refuse_if_output(path)
    if len(data) > MAX_BYTES:
        raise OddsmithError(
            say("{path}: larger than the limit of {limit} MB", path=path, limit=MAX_BYTES // 10**6)
        )
    return data


def _not_found(path: str | os.PathLike[str]) -> OddsmithError:
    """Makes the error for a missing file, with a neighbour whose name is nearly the same."""
    folder = Path(path).parent
    close = nearest(Path(path).name, (neighbour.name for neighbour in folder.glob("*")), 0.75)
    message = say("{path}: no such file.", path=path)
    if not os.fspath(path).isprintable():  # in TOML and in Python, "rules\new.py" holds a line break
        message += " " + say("Write / in place of each backslash.")
    elif close:
        message += " " + say("Did you mean '{name}'?", name=folder / close)
    return OddsmithError(message)


def refuse_if_output(path: str | os.PathLike[str]) -> None:
    """Raises an OddsmithError if the running job is going to write to this file."""
    for output, identity in _outputs.get():
        try:
            is_same = os.path.samestat(Path(path).expanduser().stat(), identity)
        except (OSError, ValueError, RuntimeError):  # it is no file, such as a rule's name
            return
        if is_same:
            raise _written_over(os.fspath(path), output)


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
    """Returns a file's text, with every line end as a line feed. `place` names the file in errors."""
    import chardet

    # chardet takes a text for binary if it has a stray control character, or starts with BM or OTTO as a
    # picture or a font does. Neither those nor the case of one letter say anything about an encoding.
    sample = (data[:1].lower() + data[1:]).translate(_WITHOUT_CONTROLS)
    length = len(data.rstrip(_PADDING.encode())) or 1
    best, *others = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_ENCODINGS, max_bytes=length
    )
    if (encoding := best["encoding"]) is None or "\x00" in data.decode(encoding, "ignore").rstrip(_PADDING):
        raise NoTextError(say("{place}: is no text file", place=place))
    if not encoding.lower().startswith("utf") and (piece := _PIECE_OF_UTF_8.search(data)):
        raise _mixed_encodings(place, data[: piece.start()])
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise _mixed_encodings(place, error.object[: error.start]) from None
    text = text.replace("\ufeff", "").rstrip(_PADDING)  # joined files have byte order marks in the middle
    if not text.strip():
        raise OddsmithError(say("{place}: the file is empty", place=place))
    if others and best["confidence"] - others[0]["confidence"] < _CLEAR_LEAD:
        _warn_of_another_reading(data, encoding, str(others[0]["encoding"]), place)
    return re.sub(r"\r\r\n|\r\n?", "\n", text)


def _warn_of_another_reading(data: bytes, encoding: str, other: str, place: object) -> None:
    """Names the first word that two encodings read differently, and that may well be garbled."""
    for word in _WORD_BEYOND_ASCII.finditer(data):
        taken, passed_over = word[0].decode(encoding), word[0].decode(other, "replace")
        may_be_from_windows = encoding == "MacRoman" and _USUAL_WORD.fullmatch(passed_over)
        if taken != passed_over and (may_be_from_windows or not _USUAL_WORD.fullmatch(taken)):
            message = say(
                "{place}: “{taken}” may have been meant as “{other}”, since the file does not say whether it "
                "is from Windows or from a Mac. Save it as UTF-8 to settle that",
                place=place,
                taken=taken,
                other=passed_over,
            )
            warnings.warn(message, stacklevel=1)
            return


def _mixed_encodings(place: object, before: bytes) -> OddsmithError:
    """Makes the error for a file in two encodings. `before` is all up to the first garbled letter."""
    return OddsmithError(
        say(
            "{place}, line {line}: the file mixes encodings, so that letters such as ü are garbled; "
            "correct them in an editor, and save it as UTF-8",
            place=place,
            line=before.count(b"\n") + 1,
        )
    )
