"""Reads stored facts, and the expressions and types in a file's text."""
