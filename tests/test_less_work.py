"""Work that the engine leaves out, and that the answers are the same without it."""

from oddsmith import Fighter
from oddsmith.engine.calls import references
from oddsmith.engine.calls.conditions import has_conditions
from oddsmith.engine.rules.definition import definition_of, rules_among
from oddsmith.inputs.names import built_in_rules


def built_in_functions():
    rules = [definition_of(rule) for rule in built_in_rules().values()]
    found = [function for rule in rules for function in (rule.function, rule.start)]
    for fighter in Fighter.__subclasses__():
        if fighter.__module__.startswith("oddsmith.games"):
            found += vars(fighter).values()
    return [function for function in found if hasattr(function, "__code__")]


def test_built_in_code_reaches_the_same_without_its_source(monkeypatch):
    def reached():
        references._names_in.cache_clear()
        searches = [references.References([function], {}) for function in built_in_functions()]
        references._names_in.cache_clear()
        return [({*rules_among(found.ours)}, {*found.helpers}, has_conditions(found)) for found in searches]

    from_code = reached()
    monkeypatch.setattr(references, "is_our_file", lambda _: False)
    assert len(from_code) > 80
    assert from_code == reached()
