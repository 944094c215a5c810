"""Running a function for all the ways that its dice can fall at once, over a table of worlds.

A *world* is one way that play may have gone so far: a probability, and a value for each variable that can
still be read. The function's syntax tree is *lowered* to small steps (`lowering.py`), and `machine.py` takes
each step in all worlds together:

- Whole numbers are NumPy columns, and the usual operations on them are done there (`operations.py`). So are
  those on lists and dicts of them (`list_methods.py`, `mappings.py`).
- Anything else is left to Python, once for each distinct combination of what it reads (`evaluation.py`).
- A throw multiplies the worlds (`throwing.py`), and a condition splits them.
- Where ways meet, worlds that no later step can tell apart become one (`merging.py`, `liveness.py`).

A simulation has a world for each trial, draws one face for it, and merges nothing. Users' code only ever
meets real values. What cannot be done in this way raises `GiveUp`, and is then played plainly. `hazards.py`
and `safeguards.py` look out for code that could tell a value from its copy.

Read `table.py` and `steps.py` first, then `machine.py`. Other packages come in through `entry.py`.
"""
