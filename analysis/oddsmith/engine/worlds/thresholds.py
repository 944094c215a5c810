"""Where one way of running a rule gets quicker than another.

None of these changes a result. The tests set them to force each way, so read them as `thresholds.NAME`.
"""

# So many plain calls are quicker than a table: for a single answer, and for each of many, as in a process.
FEW_CALLS = 300
FEW_CALLS_EACH = 30
# Before the first of many tables, so many calls on numbers are, since they need no lowering and no audit.
CALLS_BEFORE_A_TABLE = 1000
# A table for exact odds may do so much work before it is held against what plain calls would take.
WORK_OF_ANY_TABLE = 5000.0
# So often, a process that counts down is stepped from states that it has not come to yet.
GUESSES = 3
# So many trials are played plainly.
FEW_TRIALS = 300
# A table of trials is given up at this share of what plain trials would cost.
SHARE_FOR_A_TABLE = 0.2

# Up to so many cases, Python calls a helper more quickly than the table steps through it.
FEW_CASES_FOR_A_HELPER = 40
FEW_CASES_FOR_A_HELPER_WITH_LOOPS = 2000
# The same for a comprehension.
FEW_CASES_FOR_A_COMPREHENSION = 100
# From so many worlds on, a strategy's options that have come to the same are joined before a throw.
MANY_WORLDS = 200
