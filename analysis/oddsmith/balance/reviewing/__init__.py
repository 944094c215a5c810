"""Reviewing: the flaws of a rule or a game, and the smallest change that cures each."""
