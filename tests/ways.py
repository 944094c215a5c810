"""The ways in which a plain function can be run, each forced."""

import contextlib
from unittest import mock

from oddsmith.engine.rules import kernel
from oddsmith.engine.worlds import calling, machine


def over_worlds():
    """Even the smallest job is run over a table. An audit that fails then warns, which fails the test."""
    return mock.patch.multiple(kernel, FEW_CALLS=0, FEW_CALLS_EACH=0, _SHARE_FOR_A_TABLE=1000)


@contextlib.contextmanager
def stepping_into_all():
    with (
        over_worlds(),
        mock.patch.multiple(calling, _FEW_CASES=0, _FEW_CASES_WITH_LOOPS=0),
        mock.patch.object(machine, "_FEW_CASES", 0),
    ):
        yield


def plain():
    return mock.patch.object(kernel, "program_for", lambda *_: None)
