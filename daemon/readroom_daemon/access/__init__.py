"""Decides what a user may read, and how much they may use. It denies by default."""
