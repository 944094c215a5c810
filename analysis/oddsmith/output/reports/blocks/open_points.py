"""What the rulebook leaves open: each point, the reading that the figures follow, and what turns on it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oddsmith.balance.comparing.readings import ranking
from oddsmith.balance.differences import rule_title
from oddsmith.balance.subjects import Subject
from oddsmith.balance.wording import held, in_words, sentences, spelt, what
from oddsmith.engine.rules.declarations import PLAY
from oddsmith.output.reports.blocks.verdict import judged_block
from oddsmith.output.reports.document import Block
from oddsmith.output.reports.recipes.kinds import Point
from oddsmith.output.tables import ranking_cells
from oddsmith.text import language
from oddsmith.text.language import say


def _at_stake(row: Mapping[Any, Any]) -> str:
    if not row["largest_change"]:
        return ranking_cells(row)[2] or say("At the usual values that changes nothing.")
    is_large = not row["event"] and abs(row["after"] - row["before"]) >= 100
    digits = -1 if is_large else 1  # which leaves a large mean without decimals
    text = say(
        "in “{rule}”, {what} would go from {before} to {after}",
        rule=rule_title(row["rule"]),
        what=what(row["measure"], row["event"]),
        before=language.figure(row["before"], row["event"], digits),
        after=language.figure(row["after"], row["event"], digits),
    )
    return sentences(text + held(row["where"]))


def point_blocks(
    subjects: Sequence[Subject], points: Sequence[Point], most: int | None, worded: Callable[[str], str]
) -> list[Block]:
    """`worded` turns a recipe's text into the page's."""
    rows: dict[str, list[Mapping[Any, Any]]] = {}
    ranked = ranking(subjects).to_dict("records")
    # A mean near 0 doubles easily, and a page may have room for a few points only, so chances come first.
    for row in sorted(ranked, key=lambda row: (not row["largest_change"], not row["event"])):
        if row["reading"] != PLAY:
            rows.setdefault(row["reading"], []).append(row)
    for each in points:  # one that has no other option to try
        if any(each.reading in subject.rule.readings for subject in subjects):
            rows.setdefault(each.reading, [])
    described, blocks = {each.reading: each for each in points}, []
    for name, others in list(rows.items())[:most]:
        point = described.get(name, Point(reading=name))
        subject = next(each for each in subjects if name in each.rule.readings)
        meaning = language.translated(getattr(subject.rule.parameters[name].kind, "meaning", ""))
        options = {spelt(key): worded(text) for key, text in point.options.items()}
        values = [subject.centre(name), *(row["alternative"] for row in others)]
        taken, *told = (options.get(spelt(v)) or sentences(in_words(v)) for v in values)
        remarks = [(say("Taken here:"), taken)]
        remarks += [(say("Or:"), f"{text} {_at_stake(row)}") for text, row in zip(told, others, strict=True)]
        title = worded(point.title) or language.capitalised(language.term(name))
        text = worded(point.text) or ("" if options else meaning)
        blocks.append(Block(title, [text] if text else [], remarks=remarks, width=0.5, small=True))
    if len(blocks) % 2:
        blocks[-1].width = 1.0
    lead = say(
        "Here the rules can be read in more than one way. What matters most comes first, "
        "with the case that differs most."
    )
    head = Block(say("Open points"), [lead if blocks else say("There are no readings to compare.")])
    head.explained, head.leads_on = (*list(rows)[:most], PLAY), bool(blocks)
    return [judged_block(head, subjects), *blocks]
