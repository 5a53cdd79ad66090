"""Ranks files and their passages for a question, and finds where symbols are defined."""
