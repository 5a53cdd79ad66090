"""Reads old versions and commits. Each is masked whole before anything is made of it."""
