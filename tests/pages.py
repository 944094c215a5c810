"""What the tests of PDF and HTML reports share."""

from contextlib import contextmanager
from unittest import mock

from pypdfium2 import PdfDocument

from oddsmith.output.reports.blocks import context, sections

_known = {}


def _remembered(work):
    def once(rule, parameters, effort, more=None):
        defaults = {name: each.default for name, each in rule.parameters.items()}
        if (key := repr((work.__name__, rule.name, defaults, parameters, more))) not in _known:
            _known[key] = work(rule, parameters, effort, more)
        return _known[key]

    return once


@contextmanager
def numbers_once():
    """A game's numbers are the same in every language and on any paper, so each is worked out once."""
    with (
        mock.patch.object(context, "run_sweep", _remembered(context.run_sweep)),
        mock.patch.object(sections, "find_strategy", _remembered(sections.find_strategy)),
    ):
        yield


def text_of(path):
    with PdfDocument(path) as document:  # ten times as fast as pypdf
        return [page.get_textpage().get_text_range().replace("\r\n", "\n") for page in document]


def printed(chance):
    whole = int(chance * 100 + 0.5 + 1e-9)
    return "<1" if whole == 0 < chance else ">99" if whole == 100 and chance < 1 else str(whole)


def recipe_in(folder, body, title="Mine"):
    (folder / "mine.toml").write_text(f"format = 1\ntitle = '{title}'\n[[section]]\n{body}", encoding="utf-8")
    return folder / "mine.toml"
