"""Builds: which of many characters are worth playing, and the prices that would even them out."""
