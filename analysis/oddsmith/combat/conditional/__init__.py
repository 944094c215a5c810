"""A fight with all its measures together: under a condition, and trial by trial."""
