"""Plain play: fights with ordinary objects, one call after another. It defines what a system means."""
