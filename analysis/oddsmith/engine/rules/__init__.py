"""Rules and processes, and the ways of running their functions.

`@rule` and `@process` (`decorators.py`) make a `Rule`, which is the public face of a `Definition`: a function
with its *parameters*. Calling it binds values to those, and gives a *node* (`binding.py`), which can say its
odds or draw trials like any die. The readings, constants and edition in force are its *ruleset*.

There is a kind of node for each way of writing a rule:

- `plain_rules.py`: a plain function, whose calls the `kernel.py` makes and the `audit.py` checks
- `array_rules.py`: a function on NumPy arrays
- `processes.py`: a step that repeats from a state, with `stepping.py`, `exploring.py` and `countdowns.py`
- `played.py`: either of the plain two with an aim, whose choices `solving.py` decides

Read `decorators.py`, `binding.py` and `plain_rules.py` first.
"""
