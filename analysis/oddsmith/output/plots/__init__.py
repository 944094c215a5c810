"""Everything that is drawn. Importing any file in here loads Matplotlib."""
