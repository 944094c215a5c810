"""What a report is to show: the recipe format, and the recipes of the built-in games."""
