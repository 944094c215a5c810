"""Calling a plain Python function so that all that it can do is found: call by call, or many at once."""
