"""Tables for other programs: CSV, xlsx and JSON."""
