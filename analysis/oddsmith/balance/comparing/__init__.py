"""Comparing: two rules, a game and its edition, or the readings of a rule."""
