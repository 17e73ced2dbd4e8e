"""Frames, palettes, picture files and drawing."""
