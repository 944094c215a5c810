"""What to tell the writer of a function that has chance or a memory of its own."""

from oddsmith.engine.calls.blame import RuleError, at_line
from oddsmith.engine.calls.bytecode import Mention
from oddsmith.engine.calls.call import caution
from oddsmith.engine.calls.references import References
from oddsmith.engine.calls.surroundings import Surroundings
from oddsmith.text.language import phrase


def _draws(mention: Mention) -> str:
    return phrase(
        "'{name}' draws random numbers of its own, whose odds cannot be known. Throw a die, "
        "as in d(20).throw()",
        name=mention.name,
    )


def _keeps(mention: Mention) -> str:
    return phrase(
        "'{name}' keeps something from one call to the next, but the calls are not played in "
        "order. Make it anew inside the function, or keep it in the state of a @process",
        name=mention.name,
    )


def _uncalled(mention: Mention) -> str:
    return phrase(
        "'{name}' is not called, so nothing is thrown. Write .throw(), with the brackets", name=mention.name
    )


def caution_about(scope: Surroundings, references: References, changed: Mention | None = None) -> None:
    """The slips that show in a function's code, whether or not they show in its results."""
    slips = [(references.own_chance, _draws), (changed, _keeps)]
    slips += [(each, _uncalled) for each in references.uncalled]
    for mention, slip in slips:
        if mention:
            caution(scope, mention.code.co_filename, mention.line, slip(mention))


def inconsistency(references: References, changed: Mention | None) -> RuleError:
    """For a function that did two things with the same arguments and throws: the likeliest cause."""
    if suspect := references.own_chance:
        return RuleError(at_line(suspect.code.co_filename, suspect.line, _draws(suspect)))
    code = (references.caches[0].__wrapped__ if references.caches else references.helpers[0]).__code__
    suspect = changed or references.restless or Mention(code, code.co_firstlineno, code.co_name)
    return RuleError(at_line(suspect.code.co_filename, suspect.line, _keeps(suspect)))
