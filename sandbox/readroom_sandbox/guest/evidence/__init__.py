"""Chooses the lines that the model reads before its first turn."""
