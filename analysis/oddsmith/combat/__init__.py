"""Fights under any combat system, worked out exactly or simulated. It knows no game.

These are the names that a combat system is written with.
"""

from oddsmith.combat.actions import action
from oddsmith.combat.fields import Column, Rounds
from oddsmith.combat.fighter import Fighter, Scene

__all__ = ["Column", "Fighter", "Rounds", "Scene", "action"]
