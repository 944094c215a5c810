"""A rule's source, run with real numbers for every way that its dice can fall. It needs no oddsmith."""

import functools
import math


class Fails(Exception):
    """A condition does not hold."""


def _given(condition):
    if not condition:
        raise Fails


class _Call:
    """Throwing a rule is calling it."""

    def __init__(self, function, *values, **named):
        self.throw = functools.partial(function, *values, **named)


def enumerated(source, name, *arguments):
    """Each result with its chance. An exception counts as a result."""
    tape, asked = [], []  # the place of each face, and the number of faces of each die

    class Die:
        def __init__(self, faces):
            self.faces = range(1, faces + 1) if isinstance(faces, int) else list(faces)

        def throw(self):
            asked.append(len(self.faces))
            if len(asked) > len(tape):
                tape.append(0)
            return self.faces[tape[len(asked) - 1]]

    def pool(count, die):
        return _Call(lambda: tuple(sorted(die.throw() for _ in range(count))))

    def rule(function):
        return functools.partial(_Call, function)

    namespace = {"d": Die, "pool": pool, "rule": rule, "given": _given, "__name__": "naive"}
    exec(compile(source, "naive", "exec"), namespace)
    while True:
        asked.clear()
        try:
            result = namespace[name](*arguments)
        except Exception as error:
            result = error
        yield result, 1 / math.prod(asked)
        while tape and tape[-1] == asked[len(tape) - 1] - 1:
            tape.pop()
        if not tape:
            return
        tape[-1] += 1
