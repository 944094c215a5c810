import pickle

import pytest

from oddsmith import roll
from oddsmith.errors import NotationError, located
from oddsmith.text.language import speaking

# The dialect, the text before the mistake, the mistake, and the text after it.
MISTAKES = [
    (None, "2d6 + ", "*", " 3"),
    (None, "  2W6 − ", "×", " 3"),
    (None, "/r 2d6[fire] + (3", "", "  "),
    (None, "", "  ", ""),
    (None, "1+" * 1000, "1+1", ""),
    (None, "d6 + ", "20000", "d6"),
    (None, "2d", "0", " + 1"),
    (None, "d6 + ", "bonus", " + 1"),
    (None, "1 + ", "flor(d6)", " + 1"),
    (None, "d6", "r<7", " + 1"),
    (None, "4d6", "cs>=", ""),
    (None, "d6 ", "/ (d3 - 1)", " + 1"),
    (None, "1 + d6 ", "* 9000000000000000000", ""),
    (None, "1 + ", "{d6 * 1000000000000000000, d6, d6}kh2", ""),
    ("foundry", "", "(5/2)", "d6"),
    ("foundry", "2 + d6 ", "/ 0.0000000000000000001", ""),
    ("roll20", "6d6", "mt", ""),
]


def error_of(text, dialect=None, method="exact"):
    with pytest.raises(NotationError) as caught:
        getattr(roll(text, dialect=dialect), method)()
    return caught.value


@pytest.mark.parametrize("method", ["exact", "simulate"])
@pytest.mark.parametrize(("dialect", "before", "mistake", "after"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_is_marked_where_it_was_typed(dialect, before, mistake, after, method):
    error = error_of(text := before + mistake + after, dialect, method)
    assert (error.text, error.start, error.end) == (text, len(before), len(before + mistake))
    assert str(error).startswith(error.reason)
    assert "\n" not in error.reason
    with speaking("de"):
        assert error_of(text, dialect, method).reason != error.reason


def test_a_mistake_keeps_its_mark_when_it_is_located_and_pickled():
    with pytest.raises(NotationError) as caught, located("line 3"):
        roll("2d6 + * 3")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.text, error.start, error.end, error.reason) == ("2d6 + * 3", 6, 7, "unexpected '*'")
    assert str(error).startswith("line 3: unexpected '*', at character 7\n")
