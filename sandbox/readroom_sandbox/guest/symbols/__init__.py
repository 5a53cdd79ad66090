"""Finds the definitions in a file."""
