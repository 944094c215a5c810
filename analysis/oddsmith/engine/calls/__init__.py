"""Plain play: what a function means when Python calls it with real values, and each throw gives a real face.

A *job* is a function with its arguments (`job.py`). A *call* is one run of it, and the object that answers
its throws (`call.py`). `play.py` answers them with random dice, and `enumeration.py` once with each way that
they can fall. Every quicker way must give their odds. Read those four first.

The other files serve them:

- a job in many cases: `plainly.py`, `untaped.py`
- what a function returns: `endings.py`, `results.py`
- what it may say as it runs: `choosing.py`, `conditions.py`, `scoring.py`
- copies and keys of its values: `freezing.py`, `cases.py`, `keys.py`
- whether it can be played at all: `identity.py`, `references.py`, `slips.py`, `snapshots.py`, `vetting.py`
"""
