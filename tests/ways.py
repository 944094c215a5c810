"""The ways in which a rule can be run, each forced, so that a case small enough to count tries them all.

No other test sets the engine's thresholds. test_ways_of_running.py checks that these take effect.
"""

import contextlib
import math
from unittest import mock

from oddsmith.engine.rules import kernel, processes
from oddsmith.engine.worlds import thresholds


def over_worlds():
    """Even the smallest job is run over a table. An audit that fails then warns, which fails the test."""
    return mock.patch.multiple(
        thresholds,
        FEW_CALLS=0,
        FEW_CALLS_EACH=0,
        CALLS_BEFORE_A_TABLE=0,
        WORK_OF_ANY_TABLE=math.inf,
        SHARE_FOR_A_TABLE=1000,
    )


@contextlib.contextmanager
def stepping_into_all():
    """The table takes every step itself, even those that Python would be quicker at."""
    with (
        over_worlds(),
        mock.patch.multiple(
            thresholds,
            FEW_CASES_FOR_A_HELPER=0,
            FEW_CASES_FOR_A_HELPER_WITH_LOOPS=0,
            FEW_CASES_FOR_A_COMPREHENSION=0,
            MANY_WORLDS=0,
        ),
    ):
        yield


def plain():
    """Python calls the function for each way that its dice fall, however many there are."""
    return mock.patch.object(kernel, "program_for", lambda *_: None)


@contextlib.contextmanager
def step_by_step():
    """A process is simulated without first finding its states. To walk a graph found earlier is an error."""
    with (
        mock.patch.object(processes, "SURVEY", processes.SURVEY.with_calls(0)),
        mock.patch.object(processes.Walk, "ends", side_effect=AssertionError("a graph was walked")),
    ):
        yield


def unaudited():
    """No audit puts plain play's answer in the place of a wrong one."""
    return mock.patch.object(kernel.Kernel, "_require_a_fit", lambda *_, **__: None)
