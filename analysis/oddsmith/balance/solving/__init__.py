"""Solving: the value that comes nearest to a target, and the best buy."""
