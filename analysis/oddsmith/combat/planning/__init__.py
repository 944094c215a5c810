"""Searching for a good plan of actions, and saying it in words."""
