"""Plain play: what a function means when Python calls it with real values, and each throw gives a real face.

`play.py` does that with random dice, and `enumeration.py` once for each way that they can fall. Every quicker
way must give their odds. The other files serve those two: what a function returns, what it refers to outside
itself, and copies of its values.
"""
