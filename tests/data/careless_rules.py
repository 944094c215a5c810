"""Rules that each break an assumption of some shortcut. Whoever runs this file gives it `d` and `rule`."""
# ruff: noqa: B012, C408, C417, E722, F821, SIM105

from collections import ChainMap, Counter, UserDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from types import MappingProxyType
from typing import NamedTuple


def rolls(count, sides=4):
    return [d(sides).throw() for _ in range(count)]


# Throws whose order tells, though they are only added up or compared.


def try_a_tally_that_gets_fractions():
    tally = Counter(rolls(4))
    for face in range(1, 5):
        if face in tally:
            tally[face] = tally[face] * face * 0.1
    return sum(tally.values())


def try_a_dict_of_fractions_in_a_loop():
    tally = {}
    for face in rolls(3):
        tally[face] = tally.get(face, 0) + 1
    for face in range(1, 5):
        if face in tally:
            tally[face] = face / 10
    total = 0
    for share in tally.values():
        total += share
    return total > 0.6


def try_a_total_that_is_no_longer_whole():
    faces = rolls(3, 6)
    total = 1
    total /= 3
    for face in faces:
        total += face
    return total


@dataclass(order=True)
class Card:
    rank: int
    suit: int = field(compare=False)


CARDS = [Card(place // 2, place % 2) for place in range(5)]


def try_the_highest_of_cards_that_tie():
    faces = rolls(4)
    return max(CARDS[face] for face in faces).suit


def try_the_highest_of_one_and_true():
    faces = rolls(3)
    return max(face == 2 or face % 2 for face in faces) is True


def try_a_tally_that_gets_truth_values():
    tally = Counter(rolls(3))
    for face in (1, 2):
        if face in tally:
            tally[face] = True
    return max(tally.values()) is True


def try_a_variable_that_a_later_clause_binds_again():
    faces = rolls(3, 6)
    return sum(face for face in faces for face in [face * 0.1])


class Track:
    def __init__(self):
        self.turns = 0

    def throw(self):
        self.turns += 1
        return self.turns

    def __str__(self):
        return str(self.turns)

    def __radd__(self, total):
        return total + self.turns


def try_an_own_method_that_is_called_throw():
    faces, track = rolls(3), Track()
    return sum(face > track.throw() for face in faces)


class Shield:
    def __init__(self):
        self.left = 4

    @property
    def block(self):
        self.left -= 1
        return self.left


def try_a_property_that_wears_out():
    faces, shield = rolls(4), Shield()
    return sum(face > shield.block for face in faces)


class Buckler(Shield):
    def wear(self):
        self.left -= 1
        return self.left

    @property
    def parry(self):
        return self.wear()


def try_a_property_that_calls_what_wears_it_out():
    faces, buckler = rolls(4), Buckler()
    return sum(face > buckler.parry for face in faces)


def try_a_defaultdict_that_grows_as_it_is_read():
    faces = rolls(3)
    seen = defaultdict(int)
    fresh = sum(seen[face] == 0 for face in faces)
    return fresh * next(iter(seen))


def try_a_parameter_of_a_lambda_that_is_called_max():
    faces = rolls(3)
    return next(map(lambda max: max(faces), [first_of]))


def first_of(faces):
    return faces[0]


# What is worked out when.


def try_a_list_that_is_extended_from_itself():
    faces = rolls(2)
    faces.extend(d(face - 1).throw() for face in faces if face > 2)
    return sum(faces)


def try_the_start_of_a_sum():
    faces = rolls(3)
    return sum((faces.pop() + d(2).throw() for _ in range(2)), len(faces))


def written(slate, face):
    slate[0] = face
    return slate if face % 2 else [face]


def try_the_highest_of_lists_that_still_change():
    slate = [0]
    return max([written(slate, face) for face in rolls(3)])[0]


def advanced(track):
    track.turns += d(2).throw()
    return track


def try_the_sum_of_objects_that_still_change():
    track = Track()
    return sum([advanced(track) for _ in range(3)])


def try_an_own_throw_within_a_text():
    track = Track()
    return int(f"{track}{track.throw()}") + d(2).throw()


def try_a_key_that_is_kept():
    sign = 1
    options = dict(key=lambda face: face * sign)
    sign = -1
    return max(rolls(2), key=options["key"])


class Berserker:
    def __init__(self):
        self.strike = abs

    def rage(self):
        self.strike = lambda harm: 2 * harm
        return d(4).throw()


def try_a_method_that_its_argument_replaces():
    berserker = Berserker()
    return berserker.strike(berserker.rage())


def duel(mine, yours):
    if not mine or not yours:
        return mine > 0
    if d(2).throw() == 2:
        return duel(yours=yours - 1, mine=mine)
    return duel(mine=mine - 1, yours=yours)


def try_a_recursion_whose_keywords_change_places():
    return duel(4, 3)


# Classes with ways of their own.


class Chart(list):
    def __getitem__(self, face):
        return super().__getitem__(face - 1)


class Doubled(dict):
    def __getitem__(self, key):
        return 2 * super().__getitem__(key)


CHART, DOUBLED = Chart([1, 5, 9]), Doubled(axe=1, bow=2)


def try_a_list_that_counts_from_one():
    total = d(4).throw()
    for entry in CHART:
        total = 2 * total + entry
    return total


def try_a_dict_with_its_own_lookup():
    total = d(4).throw()
    for entry in DOUBLED.values():
        total += entry
    return total


class Harm(int):
    def __new__(cls, amount, is_critical):
        harm = super().__new__(cls, amount)
        harm.is_critical = is_critical
        return harm


def try_a_number_with_an_attribute():
    harm = Harm(d(4).throw(), d(4).throw() == 4)
    return 2 * harm if harm.is_critical else +harm


class Hero(namedtuple("Hero", "might")):
    bonus = 0

    def bless(self):
        self.bonus = 2


def try_a_tuple_that_is_given_an_attribute():
    hero = Hero(d(4).throw())
    hero.bless()
    return hero.might + hero.bonus


def try_a_counter_that_is_given_an_attribute():
    tally = Counter(rolls(2))
    tally.bonus = 3
    return getattr(tally, "bonus", 0) + len(tally)


def try_decimals_that_are_equal():
    return len(str(Decimal("1.0") if d(4).throw() > 1 else Decimal("1.00")))


class Soaked:
    def __get__(self, owner, cls=None):
        return owner.__dict__["harm"]

    def __set__(self, owner, harm):
        owner.__dict__["harm"] = harm - 1


class Knight:
    harm = Soaked()

    @property
    def might(self):
        return 2

    @classmethod
    def luck(cls):
        return d(3).throw()

    def blow(self):
        return d(3).throw()


def try_a_descriptor():
    knight = Knight()
    knight.harm = d(4).throw()
    return knight.harm


class Paladin(Knight):
    @classmethod
    def luck(cls):
        return super().luck() + d(2).throw()

    def blow(self):
        try:
            return super().blow() + super().might
        except Exception:
            return 0


def try_super_in_a_class_method():
    return Paladin.luck() + d(2).throw()


def try_super_within_try():
    return d(2).throw() + Paladin().blow()


def try_a_method_as_a_key():
    tally = Counter(rolls(3))
    return max(tally, key=tally.get)


def try_a_view_that_is_kept():
    tally = Counter()
    counts = tally.values()
    for face in rolls(2):
        tally[face] += 1
    return max(counts)


# What tells a copy from the thing itself.


class Player(NamedTuple):
    speed: int


def others(players, me):
    return [player for player in players if player is not me]


def try_tuples_that_are_equal_but_not_the_same():
    players = [Player(face) for face in rolls(3)]
    return len(others(players, players[0]))


def try_fractions_that_are_equal_but_not_the_same():
    halves = [face / 2 for face in rolls(3)]
    best = max(halves)
    return len([half for half in halves if half is not best])


HIT = "hit"


def try_a_word_that_is_equal_but_not_the_same():
    result = HIT if d(4).throw() > 2 else "".join(["h", "it" * d(2).throw()])
    return result is HIT


def try_objects_by_their_ids():
    tracks = [Track(), Track()]
    marked = {id(tracks[d(2).throw() - 1])}
    kept = [Track() for _ in range(9)]
    return len(kept) * (id(tracks[0]) in marked)


@cache
def track_of(number):
    return Track()


SHOWN, WRAPPED = MappingProxyType({1: Track(), 2: Track()}), UserDict({1: Track(), 2: Track()})


def try_an_object_from_a_cache():
    track = track_of(d(2).throw())
    return track == track_of(1)


def try_objects_in_containers_of_the_library():
    shown, wrapped = SHOWN[d(2).throw()], WRAPPED[d(2).throw()]
    return (shown == SHOWN[1]) + 2 * (wrapped == WRAPPED[1])


@dataclass(frozen=True, eq=False)
class Token:
    worth: int


@rule
def either(first, second):
    return first if d(2).throw() == 1 else second


def try_a_frozen_object_that_an_inner_rule_returns():
    first, second = Token(1), Token(2)
    return either(first, second).throw() == first


@dataclass(unsafe_hash=True)
class Pawn:
    square: int


def try_a_set_whose_items_change():
    white, black = Pawn(2), Pawn(0)
    pawns = {white, black}
    black.square = d(4).throw()
    return len(pawns)


def try_the_order_of_a_set_that_has_shrunk():
    tiles = set(range(1, 13))
    for tile in [*range(1, 7), 6 + d(4).throw(), 12]:
        tiles.discard(tile)
    return next(iter(tiles))


def try_the_order_of_a_set_whose_items_collide():
    seen = set()
    for face in rolls(3, 10):
        seen.add(3 * face + 1)
    return next(iter(seen))


def try_the_order_of_a_set_that_grows_again():
    held = set(rolls(2, 6))
    for face in rolls(1, 6):
        held.discard(face)
        held.discard(6)
    held.add(1)
    held.add(d(6).throw())
    return next(iter(held))


# What is outside the function, and is put back before it returns.


class Pet:
    def __init__(self):
        self.hp = 5

    def hurt(self, harm):
        self.hp -= harm

    def rest(self):
        self.hp = 5


PET, EFFECTS, SETTINGS, ADVANTAGE = Pet(), [], ChainMap({"bonus": 0}), False


def try_an_object_from_outside():
    PET.hurt(sum(rolls(2)))
    is_down = PET.hp <= 0
    PET.rest()
    return is_down


def try_a_list_from_outside():
    total = sum(rolls(2))
    if total == 8:
        EFFECTS.append("blessed")
    total += 10 * ("blessed" in EFFECTS)
    EFFECTS.clear()
    return total


def try_a_chain_map_from_outside():
    SETTINGS.update(bonus=d(4).throw())
    bonus = SETTINGS["bonus"]
    SETTINGS.update(bonus=0)
    return bonus


@rule
def check():
    return max(rolls(2)) if ADVANTAGE else d(4).throw()


def try_a_global_that_an_inner_rule_reads():
    global ADVANTAGE
    plain = check().throw()
    ADVANTAGE = True
    better = check().throw()
    ADVANTAGE = False
    return better - plain


# Handlers that catch all.


def try_a_bare_except():
    total = d(4).throw()
    try:
        total += 12 // (d(4).throw() - 1)
    except:
        pass
    return total


def try_a_bare_except_around_many_dice():
    try:
        total = sum(rolls(5))
    except:
        pass
    return total


def stubborn():
    face = 0
    try:
        face = d(4).throw()
    finally:
        return face


def try_a_return_in_finally():
    return d(4).throw() + stubborn()


# What Python refuses, be it seldom.


def try_a_dict_that_grows_in_a_loop_over_it():
    tally = Counter(rolls(4))
    for face in tally:
        if face == 4 and tally[face] == 4:
            tally[5] = 1
    return len(tally)


def try_a_deque_that_grows_in_a_loop_over_it():
    queue = deque(rolls(4))
    for _ in queue:
        if sum(queue) == 16:
            queue.append(1)
    return len(queue)


# What an inner rule returns is that very word or dict.

HIT, MISS, ORC, ELF = "hit", "miss", {"lp": 3}, {"lp": 3}


@rule
def hit_or_miss():
    return HIT if d(3).throw() == 1 else MISS


@rule
def orc_or_elf():
    return ORC if d(3).throw() == 1 else ELF


def try_is_on_the_word_of_a_rule():
    return (hit_or_miss().throw() is HIT) * sum(rolls(3))


def try_is_on_two_words_of_a_rule():
    return (hit_or_miss().throw() is hit_or_miss().throw()) * sum(rolls(3))


def try_the_type_of_a_word():
    return (type(hit_or_miss().throw()) == str) * sum(rolls(3))  # noqa: E721


def try_is_on_the_dict_of_a_rule():
    met = orc_or_elf().throw()
    return sum(place for place, kind in enumerate([ELF, ORC], 1) if kind is met) * sum(rolls(3))
