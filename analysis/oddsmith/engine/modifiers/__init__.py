"""Dice with the modifiers of notation: rerolled, exploded, kept and counted."""
