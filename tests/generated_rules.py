"""Rules put together at random from the ways in which people write Python."""

from hypothesis import strategies as st

SURROUNDINGS = """
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

TABLE, SHARES, HIT = {1: 4, 2: 0, 3: 7}, {1: 0.1, 2: 0.7}, "hit"

class Grade(IntEnum):
    FAIL = 0
    FAIR = 1
    GREAT = 2

class Arm(Enum):
    AXE = 3
    BOW = 2

    def harm(self, hit):
        return d(self.value).throw() if hit is True else 0

class Spot(NamedTuple):
    near: int
    far: int = 5

    def width(self):
        return self.far - self.near

SPOTS = [Spot(1), Spot(1)]

@dataclass(frozen=True)
class Coat:
    soak: int

class Beast:
    legs = 4

    def __init__(self, hp):
        self.hp, self.scars = hp, []

    def __repr__(self):
        return "beast"

    @property
    def is_up(self):
        return self.hp > 0

    def bite(self, other, *, plus=0):
        if self.is_up and d(2).throw() == 2:
            other.hp -= 1 + plus
            other.scars.append(self.hp)

class Wolf(Beast):
    def __init__(self):
        super().__init__(d(2).throw())

    def bite(self, other, **named):
        super().bite(other, plus=1)

def helper(number, times=2):
    return number * times if number is not True else -5

def best(faces):
    found = 0
    for face in faces:
        found = max(found, face)
    return found

def apply(number, key):
    return key(number)

def rolls(count):
    return [d(2).throw() for _ in range(count)]

def chain(left):
    return d(2).throw() + (chain(left - 1) if left else 0)

def twice():
    yield d(2).throw()
    yield 1

@rule
def graded(bonus):
    return Grade(min(2, d(2).throw() - 1 + (bonus > 2)))

@rule
def worded(bonus):
    return "hit" if d(3).throw() + bonus > 4 else "miss"

@rule
def told(bonus):
    if d(2).throw() == 2:
        return {"how": "well", "extra": bonus}
    return {"how": "badly"}

@rule
def wound(foe):
    foe.hp -= (harm := d(2).throw())
    return harm

@rule
def drain(purse, amount=1):
    purse["gold"] -= amount * d(2).throw()
    return purse["gold"], purse["gold"] > 0
"""
LEAVES = [
    "a",
    "b",
    "x",
    "y",
    "x",
    "y",
    "0",
    "1",
    "2",
    "-3",
    "7",
    "True",
    "0.1",
    "2.5",
    "2**53",
    "2**62",
    "10**20",
]
SYMBOLS = ["+", "-", "*", "//", "%", "/", "<", "<=", "==", "!=", ">", ">=", "&", "|", "^", "and", "or"]
FORMS = [
    *(f"({{}} {symbol} {{}})" for symbol in [*SYMBOLS, "+", "-", "*", "<"]),
    "(-{})", "abs({})", "(not {})", "({} ** 2)", "(2 ** (int({}) % 70))", "(int({}) << 60)", "int({})",
    "float({})", "bool({})", "round({})", "round({}, 1)", "math.floor({})", "math.ceil({})", "math.sqrt({})",
    "max({}, {})", "min({}, {})", "max([{}, {}, {}])", "min(v for v in ({}, {}))", "sum([{}, {}, {}])",
    "sorted([{}, {}, {}])[1]", "sorted([{}, {}], reverse=True)[0]", "any([{}, {}])", "all(({}, {}))",
    "divmod({}, {})[1]", "({} if {} else {})", "({}, {}, {})[x % 3]", "[4, 5, 6][{}]", "({} in (1, 2))",
    "({} in {{2, 3}})", "{{1: 5, 2: 6}}.get({}, 0)", "len(str({}))", "len(f'{{x}}' * (y % 3))",
    "(({}, {}) < ({}, 2))", "len(set([{}, {}]))", "Counter([{}, {}, {}])[1]", "isinstance({}, int)",
    "isinstance({}, bool)", "(type({}) == int)", "(({} > 1) is True)", "({} == 'six')", "(1 < {} <= {})",
    "float(Fraction(int({}), 3))", "int({}).bit_length()", "len([0] * (x % 3))", "sum(range(y % 3))",
    "sum(v * {} for v in (x, y, 1))", "any(v > {} for v in (x, y))", "next((v for v in (x, y) if v > {}), 9)",
    "[x, y, {}].count({})", "helper({})", "helper({}, times={})", "best([{}, {}])", "TABLE.get({}, 1)",
    "Spot({}).width()", "replace(Coat(1), soak={}).soak", "max([x, y], key=lambda v: v * {})",
    "(SPOTS[x % 2] is SPOTS[0])", "(Beast({}).is_up + Beast.legs)", "(lambda v: v + y)({})",
]  # fmt: skip
STATEMENTS = [
    "x = {}", "y = {}", "a = {}", "x, y = y, {}", "x += d(3).throw()", "y = max(y, d(4).throw())",
    "if {}:\n    y = y - d(2).throw()", "if {}:\n    return 'miss'", "if {}:\n    return {}",
    "if x == 2 and y == 3:\n    return {{'rare': {}}}",
    "t = d(4).throw() - 2\ny = 1 if t > 0 else 2 if t == -1 else 3 if t else 4",
    "if x > 2:\n    t = 5\nif y > 1:\n    y = t",
    "y = (t := d(2).throw()) + (t := t * x) + t",
    # Loops.
    "for _ in range(2):\n    x = x + d(2).throw() * 2",
    "for n in (1, 2):\n    if d(2).throw() == n:\n        y = {}\n    else:\n        b = y",
    "for n in range(3):\n    t = d(2).throw()\n    if {}:\n        break\n    a = t\nelse:\n    y = -1",
    "n = 0\nwhile n < 2 and {}:\n    n += d(2).throw()\n    if n == 1:\n        continue\n    x = n",
    "for n in range(d(2).throw(), -1, -1):\n    for _ in range(n):\n        y += d(2).throw() > 1",
    "z = [x, y]\nfor n, t in enumerate(z):\n    z[1] = t + n + d(2).throw()\ny = z[1]",
    "for s, t in zip(reversed([x, y, 3]), pool(2, d(2)).throw()):\n    y = y * 2 + s - t",
    "z = w = [2]\nfor t in z:\n    if d(t).throw() == 2:\n        w.append(1)\ny = len(z)",
    "z = [x, y, 2]\nfor t in reversed(z):\n    if t == 2:\n        z.remove(t)\ny = len(z)",
    "for s, t in combinations([x, y, 1], 2):\n    b += s * t",
    "z = [t for t in (d(3).throw() for _ in range(y % 3)) if t >= 2]\nx, y = len(z), sum(z[:1])",
    "for t in (d(2).throw() + y for _ in range(3) if y < 9):\n    if t == 3:\n        continue\n"
    "    if t == x + 4:\n        break\n    y += t\nelse:\n    x = -1",
    "for s, t in zip([x, y], rolls(2), strict=True):\n    y = y * 2 + s - t",
    "for s, t in zip([x, y], rolls(y % 4), strict=False):\n    y = y * 2 + s - t",
    "y = sum(s * t for s, t in zip([x, y], range(2 + (x + y == 7)), strict=True))",
    # Lists whose order is looked at, and others.
    "z = [x]\nfor n in [y, 1]:\n    z.append(d(2).throw() + z[-1])\nx = z[-1]",
    "z = w = [0]\nfor n in 'ab':\n    z[0] += d(2).throw()\ny = w[0]",
    "z = rolls(3)\nx, y = z.count(2), max(z) + sum(z)",
    "z = rolls(3)\nw = z\nx = sorted(z)[1]\ny = w[0]",
    "z = rolls(2) + [x]\nz.sort(reverse=True)\nx, *w = z\ny = len(w) + w[0]",
    "z = rolls(3)\nn = 0\nfor t in z:\n    if t > 1:\n        n += t\nx = n + len(z)",
    "z = rolls(3)\nfor t in z:\n    b += 1\ny = t + min(z)",
    "z = rolls(3)\nw = [t * 2 for t in z if t < 3]\nx, y = sum(z), w[0]",
    "z = rolls(3)\nx, y = best(z), Counter(z).most_common()[0][0] + z.index(min(z))",
    "z = pool(3, d(2)).throw()\nx, y = z[0], z[-1]",
    "z = [0, 0, 0]\nz[d(3).throw() - 1] = x\nx = z[y % 3] + z[0]",
    "x = sum(d(2).throw() * 0.1 for _ in range(3))",
    "y = sum(twice())",
    "y = sum(t * 0.1 for t in (x, y, 1))",
    "y = ((y << 60) in (1, 2**61)) + any([y << 60, x > 2])",
    "z = w = [x, y, 2]\nz.sort(reverse=True)\nx, y = w[0], sorted([y, x, 3], reverse=x > 2)[0]",
    "z = [x, 5, y]\nx = z.pop(d(4).throw() - 2)\ny = z.pop() * 2 + z[0]",
    "z = [2, x, y, 2]\nz.remove(d([2, 2, 3]).throw() if y == 3 else 2)\nz.extend(z)\nx, y = z[0], z[4]",
    "for t in rolls(3):\n    y = y * t + 1",
    "z = rolls(3)\nx = sum(sorted(z, reverse=True)[:y]) + len(z[y - 2 : x])",
    "z = [x, y]\nz.extend(t - d(2).throw() for t in z if 5 > t > 2)\nx, y = len(z), z[-1]",
    "z = rolls(3)\nn = 0\nn += {}\nfor t in z:\n    n += t\ny = n",
    "z = Counter(rolls(3))\nz[1] = {}\nz[2] *= 0.1\ny = sum(z.values())",
    "z = rolls(3)\nx, y = max((z.count(t), t) for t in z)",
    "z = [Beast(x), Beast(y)]\ns = z[d(2).throw() - 1]\ny = sum(t.hp for t in z if t is not s)",
    "try:\n    y = 4 // (d(3).throw() - 1)\nexcept:\n    y = {}",
    "z = [rolls(2)]\nfor t in z[0]:\n    y = y * t + z[0][0]",
    "z = rolls(3)\nx, y = max(TABLE[t] for t in z), sum(SHARES[t] for t in z)",
    "y = sum(apply(d(2).throw(), key=lambda t: t * x) for _ in range(2))",
    "y = (HIT if x > 2 else 'miss') is HIT",
    # Dicts and sets.
    "z = set(range(1, 12))\nz.discard(x)\nz.discard(y + 8)\nn = 0\nfor t in z:\n    n += t\ny = n",
    "z = {{'hp': x}}\nw = z\nw['hp'] -= d(2).throw()\nx = z['hp']",
    "z = defaultdict(int)\nfor _ in range(2):\n    z[d(2).throw()] += 1\ny = list(z)[0] + z[2]",
    "z = {{n: d(2).throw() for n in 'st'}}\nfor n, t in z.items():\n    z['t'] += t\ny = z['t']",
    "z = {{}}\nfor t in rolls(3):\n    z[t] = z.get(t, 0) + x\nx, y = max(z.values()), len(z) + (y in z)",
    "z = w = {{x: 1}}\nfor t in rolls(2):\n    z[t] = y\nx, y = sum(z.values()), list(w)[-1]",
    "z = Counter(rolls(3))\nz[x] -= 1\nfor n, t in z.items():\n    if t > 0:\n        y += n * t",
    "z = Counter(rolls(2) + [x])\nfor n, t in z.items():\n    y = y * 2 + n - t",
    "z = Counter([y, x, 2])\nz[d(3).throw()] += 1\nx, y = list(z.values())[0], [n for n in z][-1]",
    "z = defaultdict(int)\nz[x] += y\ny = z[d(3).throw()]\nx = sum(n + t for n, t in z.items())",
    "z = {{'s': x}}\nfor _ in range(2):\n    z['stu'[d(3).throw() - 1]] = y\nx = z.get('t', 5) + len(z)",
    "z = {{1: x, 2: y, 3: 0}}\nz[d(3).throw()] -= 1\nx, y = z[d(4).throw() % 3 + 1], min(z.values())",
    "z = {{}}\nfor t in rolls(2):\n    z[t] = 0\nz[1] = 's'\nz[2] = 't'\nw = ''\n"
    "for t in z.values():\n    w += t\ny = w == 'st'",
    "z = {{}}\nfor t in rolls(3):\n    z[t] = y\nw = 0\nfor n, t in z.items():\n    w += n * t\nx = w",
    "z = set()\nz.add(d(2).throw())\nz.add(y)\ny = len(z)",
    # Objects, enums and helpers.
    "s, t = Beast(x), Beast(y)\ns.bite(t)\nt.bite(s, plus=1)\nx, y = s.hp, sum(t.scars)",
    "z = [Beast(x), Wolf()]\nt = z[d(2).throw() - 1]\nz[1].bite(t)\nx, y = z[0].hp, z[1].hp",
    "z = [Beast(x), Beast(y)]\nmin(z, key=lambda t: t.hp).hp += 5\nx = z[0].hp",
    "y = d(list(Arm)).throw().harm(x > 2)",
    "y = d(list(Grade)).throw() is Grade.GREAT",
    "x = chain(1) + chain(1)",
    "def add():\n    nonlocal y\n    y += d(2).throw()\n    return y\nx = y + add() + y",
    # Inner rules.
    "y = graded(x).throw() is Grade.FAIR",
    "y = {{'hit': 1, 'miss': 2}}[worded(y).throw()]",
    "z = told(x).throw()\nx, y = z.get('extra', 9), len(z) + (z['how'] == 'well')",
    "t = Beast(x)\ny = wound(t).throw() + wound(t).throw()\nx = t.hp",
    "z = {{'gold': x}}\ns, y = drain(z, amount=2).throw()\nx = z['gold'] + s",
    # What is left to Python.
    "try:\n    b = {} // {}\nexcept ZeroDivisionError:\n    b = -1",
    "for n in (0, 1):\n    try:\n        y += 4 // (d(2).throw() - 1)\n"
    "    except ZeroDivisionError:\n        continue\n    break",
    "match d(3).throw():\n    case 1:\n        return 'miss'\n    case t:\n        y = t",
]  # fmt: skip


def _filled(inner):
    return st.sampled_from(FORMS).flatmap(
        lambda form: st.tuples(*[inner] * form.count("{}")).map(lambda parts: form.format(*parts))
    )


EXPRESSIONS = st.recursive(st.sampled_from(LEAVES), _filled, max_leaves=5)


def source_of(statements):
    """The function `made(a, b)`, with all that it may use."""
    lines = "\n".join(["x, y = d(4).throw(), d(3).throw()", *statements]).splitlines()
    return SURROUNDINGS + "\ndef made(a, b):\n    " + "\n    ".join(lines)


@st.composite
def sources(draw):
    forms = [*draw(st.lists(st.sampled_from(STATEMENTS), max_size=2))]
    forms.append("return {{'x': x, 'y': y, 'one': {}}}" if forms else "return {{'one': {}, 'two': {}}}")
    return source_of([form.format(*[draw(EXPRESSIONS) for _ in range(form.count("{}"))]) for form in forms])
