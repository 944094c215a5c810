"""Reports and sheets: a recipe is worked out as blocks, and those are typeset."""
