"""Advising a game master on one fight."""
