"""One fight, told blow by blow."""

import itertools
import re
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any

from oddsmith.combat.actions import shown
from oddsmith.combat.battle import SIDES, Member, Move
from oddsmith.combat.encounters import Encounter, FightNode
from oddsmith.combat.plans import Proviso
from oddsmith.combat.replay import Choice, Event, events
from oddsmith.combat.roles import BETWEEN_FIGHTS, HOOKS
from oddsmith.combat.rosters import some_of
from oddsmith.engine.chance.outcomes import VALUE
from oddsmith.engine.dice.composite import Measure
from oddsmith.engine.dice.node import Node
from oddsmith.engine.rules.binding import RuleNode
from oddsmith.engine.rules.tracing import Throw
from oddsmith.engine.running.simulation import Effort
from oddsmith.fights import one_fight, read_encounter
from oddsmith.text import language
from oddsmith.text.language import say, term
from oddsmith.text.listings import Listing, Shown
from oddsmith.text.notes import heading, reading_notes

if TYPE_CHECKING:
    import pandas as pd

_SHORT_NAME, _MOST_TARGETS_NAMED = 24, 4


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return language.listed(f"{term(name)} {_shown(each)}" for name, each in value.items())
    if isinstance(value, tuple):
        return " / ".join(map(_shown, value)) or "–"
    return language.field_value(value)


def _unwrapped(throw: Throw) -> Throw:
    """One measure of a rule, as a throw of that rule."""
    if isinstance(node := throw.node, Measure) and throw.within:
        face = throw.face if node.measure == VALUE else {node.measure: throw.face}
        return _unwrapped(throw.within[-1])._replace(face=face)
    return throw


def _name(node: Node) -> str:
    """Dice by their notation, and a rule with the values that matter."""
    if not isinstance(node, RuleNode):
        return language.word(repr(node))
    values = {
        name: value
        for name, value in node.provenance.parameters.items()
        if not node.rule.parameter(name).is_default(value)
        or (name in node.given and type(value) is int and value)
    }
    return heading(node.rule.name, values)


def _dice_in(throw: Throw) -> Iterator[Throw]:
    """Its plain dice; or where those have no short name, as in a scored pool, the rule that threw them."""
    for each in map(_unwrapped, _unwrapped(throw).within):
        if each.within:
            dice = list(_dice_in(each))
            yield from dice
            if not dice and isinstance(each.node, RuleNode):
                yield each
        elif re.search(r"[dDwW][0-9F%{]", name := repr(each.node)) and len(name) <= _SHORT_NAME:
            yield each


def _throw(throw: Throw) -> str:
    inside = language.listed(f"{_name(each.node)}: {_shown(each.face)}" for each in _dice_in(throw))
    node, face, _ = _unwrapped(throw)
    name = f"{_name(node)} [{inside}]" if inside else _name(node)
    return f"{name} → {_shown(face)}"


def _why_closed(move: Move, lacking: Proviso | None) -> str:
    action = term(move.action.name)
    if lacking:
        return say("{action} only if {condition}", action=action, condition=lacking)
    if move.action.power == "unleash":
        return say("{action} is held back", action=action)
    return say("no target for {action}", action=action)


def _why(choice: Choice | None) -> str:
    """Why the actions before it on the list were closed, and why this one was open."""
    if choice is None:
        return ""
    # That those written as hooks were passed over, turn after turn, is nothing to tell.
    closed = [
        pair for pair in choice.closed if pair[0].action.does not in HOOKS or pair[1] or not choice.move
    ]
    too_dear = dict.fromkeys(term(move.action.name) for move, lack in closed if lack in move.costs)
    reasons = [say("cannot pay for {actions}", actions=language.listed(too_dear))] if too_dear else []
    reasons += [_why_closed(move, lacking) for move, lacking in closed if lacking not in move.costs]
    if move := choice.move:
        reasons += [say("can pay for it")] if move.action.cost else []
        reasons += map(str, move.provisos)
        if move.action.when:
            names = some_of((target.name for target in choice.targets), _MOST_TARGETS_NAMED)
            reasons.append(say("open on {targets}", targets=names))
        if not reasons and move.action.does not in HOOKS:
            reasons.append(say("first on the list"))
    return "; ".join(dict.fromkeys(reasons))


def _step_of_an_action(event: Event, move: Move, who: Mapping[str, str]) -> str:
    action, option = move.action, shown(event.hook).partition(".")[2]
    if option == "times" or event.hook == "strikes":
        return say("Times: {value}", value=_shown(event.returned)) if event.dice or event.changes else ""
    if option == "power":
        return say("Its power is {value}", value=_shown(event.returned))
    if event.other is None:
        return say("{actor} uses {action}", action=term(action.name), **who)
    if action.reaches_all:
        return say("It reaches {other}", **who)
    if event.other is event.actor:
        return say("{actor} uses {action} on themselves", action=term(action.name), **who)
    return say("{actor} uses {action} on {other}", action=term(action.name), **who)


def _deed(event: Event) -> str:
    """Empty for a hook that did nothing worth telling."""
    who = {"actor": event.actor.name, "other": event.other.name if event.other else ""}
    if event.action and event.action.action.does not in HOOKS:
        return _step_of_an_action(event, event.action, who)
    match event.hook:
        case "pass":
            return say("{actor} passes", **who)
        case "strike":
            return say("{actor} strikes {other}", **who)
        case "aid" | "tend" if event.other is event.actor:
            return say("{actor} sees to their own needs", **who)
        case "aid" | "tend":
            return say("{actor} helps {other}", **who)
        case "unleash" if event.returned is not None and event.returned is not False:
            return say("{actor} attacks every foe", **who)
        case "blast":
            return say("It reaches {other}", **who)
        case "acts" if not event.returned:
            return say("{actor} loses the turn", **who)
        case "throw_lp":
            return say("{actor} throws their LP", **who)
        case "roll_initiative":
            return say("{actor} rolls initiative {value}", value=_shown(event.returned), **who)
        case _ if not (event.dice or event.changes):
            return ""
        case "open_fight":
            return say("The fight opens")
        case "start_turn":
            return say("{actor} starts the turn", **who)
        case "rest":
            return say("{actor} rests", **who)
    return str(event.actor.name)


class Blow(str):
    """One step of a fight as a line of text, which also has its parts: who did what, the dice, the effect."""

    deed: str
    dice: str
    effect: str

    def __new__(cls, deed: str, dice: str, effect: str) -> "Blow":
        opening = f"{deed}: {dice}." if dice else deed and f"{deed}."
        blow = super().__new__(cls, " ".join(filter(None, [opening, effect])))
        blow.deed, blow.dice, blow.effect = deed, dice, effect
        return blow

    def __reduce__(self) -> tuple[object, ...]:
        return Blow, (self.deed, self.dice, self.effect)


def _blow(event: Event) -> Blow:
    deed, dice = _deed(event), "; ".join(map(_throw, event.dice))
    if deed == event.actor.name and not dice and event.changes[0][0] is event.actor:
        deed = ""  # the effect starts with that name
    if why := _why(event.choice):
        deed = f"{deed} ({why})"
    sentences = []
    for member, changes in itertools.groupby(event.changes, lambda change: change[0]):
        # The hidden flag of a victim who falls would only say twice that they are.
        told = [
            f"{term(name.lstrip('_'))} {_shown(old)} → {_shown(new)}"
            for _, name, old, new in changes
            if not (name.startswith("_") and new is True and member in event.fell and member is event.other)
        ]
        if told:
            sentences.append(f"{member.name}: {language.listed(told)}.")
    sentences += [say("{name} is out.", name=member.name) for member in event.fell]
    sentences += [say("{name} is back in the fight.", name=member.name) for member in event.rose]
    return Blow(deed, dice, " ".join(sentences))


def _plain(value: Any) -> Any:
    """For JSON: dice as their notation."""
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, tuple):
        return list(map(_plain, value))
    if isinstance(value, Enum):
        return value.name
    return value if isinstance(value, int | float | str | None) else str(value)


def _record(throw: Throw) -> dict[str, Any]:
    within = {"within": list(map(_record, _dice_in(throw)))} if throw.within else {}
    return {"roll": repr(throw.node), "shows": _plain(throw.face), **within}


class Replay(Shown):
    """One fight, or one row of fights.

    seed:   tells the same fight again.
    winner: "party", "foes", or None if no one is left or the fight does not end.
    events: a dict for each step: `fight`, `round`, `hook`, `actor`, `other`, `dice`, `changes` and `text`.
            A step of an action also has the `action`, and its first step says `why` that was open.
    """

    def __init__(self, rule: Encounter, settings: Mapping[str, Any], seed: int) -> None:
        node = one_fight(rule, settings)
        self.seed, self._lang = seed, language.current()
        told, party_stands, foes_stand = _told(node, seed)
        self._is_row, self._usage = len(node.battles) > 1, node.usage()
        self._is_cut_off = party_stands and foes_stand
        self.winner = None if party_stands == foes_stand else SIDES[foes_stand]
        self._blows = list(map(_blow, told))
        self._sides = [
            list(dict.fromkeys(member.row for battle in node.battles for member in getattr(battle, side)))
            for side in SIDES
        ]
        self.events: list[dict[str, Any]] = [
            {
                "fight": each.fight,
                "round": each.round,
                "hook": shown(each.hook),
                "action": each.action.action.name if each.action else None,
                "why": _why(each.choice),
                "actor": each.actor.name,
                "other": each.other.name if each.other else None,
                "dice": list(map(_record, each.dice)),
                "changes": [
                    {"name": member.name, "field": name, "before": _plain(old), "after": _plain(new)}
                    for member, name, old, new in each.changes
                ],
                "text": str(blow),
            }
            for each, blow in zip(told, self._blows, strict=True)
        ]

    def _document(self) -> dict[str, Any]:
        how = {"readings": self._usage.named(), "assumptions": list(self._usage.assumptions)}
        return {"seed": self.seed, "winner": self.winner, "events": self.events, **how}

    def _heading(self, fight: int, round: int, is_rest: bool) -> str:
        if is_rest:
            return say("Between the fights")
        text = say("Round {number}", number=round) if round else say("Before the first round")
        return say("Fight {number}: {part}", number=fight, part=text) if self._is_row else text

    def _ending(self) -> str:
        if self._is_cut_off:
            return say("The fight has not ended, and is told no further.")
        if self.winner is None:
            return say("No one is left standing.")
        return say("The party wins.") if self.winner == "party" else say("The foes win.")

    def to_frame(self) -> "pd.DataFrame":
        """A row for each event, with its dice and changes in its `text`."""
        import pandas as pd

        return pd.DataFrame(self.events, columns=["fight", "round", "hook", "actor", "other", "text"])

    def _notes(self) -> list[str]:
        return [
            say("One fight, with seed {seed}; another seed tells another.", seed=self.seed),
            *reading_notes(self._usage.named(), list(self._usage.assumptions)),
        ]

    def _rounds(self) -> list[tuple[str, list[Blow]]]:
        headings = (self._heading(e["fight"], e["round"], e["hook"] in BETWEEN_FIGHTS) for e in self.events)
        parts = itertools.groupby(zip(headings, self._blows, strict=True), lambda step: step[0])
        return [(heading, [blow for _, blow in steps]) for heading, steps in parts]

    def _listings(self) -> list[Listing]:
        with language.speaking(self._lang):
            rounds = [Listing(heading, [], [], blows) for heading, blows in self._rounds()]
            return [*rounds, Listing(self._ending(), [], [], self._notes())]

    def _page(self, paper: str | None, edition: str) -> bytes:
        """A PDF: who fights and who wins, and then a heading for each round and a line for each blow."""
        from oddsmith.output.reports.document import Block, Part
        from oddsmith.output.reports.typesetting.paper import Page
        from oddsmith.output.reports.typesetting.pdf import as_pdf

        def line(blow: Blow) -> tuple[str, str]:
            rest = " ".join(filter(None, [blow.effect, blow.dice and f"({blow.dice})"]))
            return blow.deed and f"{blow.deed}.", rest

        with language.speaking(self._lang, in_print=True):
            party, foes = map(language.listed, self._sides)
            opening = say("{party} against {foes}.", party=party, foes=foes)
            blocks = [Block(paragraphs=[opening], lead=self._ending())]
            blocks += [Block(heading, remarks=list(map(line, blows))) for heading, blows in self._rounds()]
            part = Part(say("A fight, blow by blow"), "", blocks, self._notes(), False, edition)
            return as_pdf([part], Page(paper, "pdf"))


def _told(node: FightNode, seed: int) -> tuple[list[Event], bool, bool]:
    """The events worth telling, and whether the party and its last foes still stand after them."""
    found = events(node, seed)
    fallen: set[Member] = set()
    for each in found:
        fallen = fallen.union(each.fell).difference(each.rose)
    last = node.battles[found[-1].fight - 1 if found else 0]
    party, foes = (not fallen.issuperset(side) for side in (last.party, last.foes))
    return [each for each in found if _deed(each)], party, foes


def replay(
    party: Any,
    foes: Any,
    /,
    *more_foes: Any,
    rules: Any = None,
    seed: int | None = None,
    lang: str | None = None,
    **settings: Any,
) -> Replay:
    """One fight, blow by blow and with its dice. It takes the rosters, rules and settings of `fight`."""
    with language.speaking(lang):
        rule = read_encounter(party, foes, *more_foes, rules=rules)
        return Replay(rule, settings, Effort.checked(seed=seed).seed)
