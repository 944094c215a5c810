"""Blocks as a PDF to print, or as one HTML file with sliders."""
