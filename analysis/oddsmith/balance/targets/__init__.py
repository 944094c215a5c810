"""Balance targets: their files, and whether they are met."""
