"""Runs inside a sandbox. This is the only code that parses repository content."""
