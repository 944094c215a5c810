"""Strategies: best play, told so that people can follow it."""
