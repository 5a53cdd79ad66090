"""Reads and edits TOML files, and ties each mistake to its line."""
