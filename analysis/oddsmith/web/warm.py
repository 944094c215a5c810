"""Importing this does once what every new worker would otherwise have to do for its first answers."""

import gc
import signal

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server


def _warm_up() -> None:
    from oddsmith.web.questions import Contents, DiceOdds, Screen
    from oddsmith.web.work import answer

    dice = DiceOdds(ask="dice", expressions=["d4", "d6"], screen=Screen(width=400, dark=False))
    for question in (dice, Contents(ask="contents")):
        answer(question, "en", (), lambda line: None)
    gc.freeze()  # so that no collection in a worker touches, and thereby copies, all this


_warm_up()
