"""Decisions about who may read what, and which text is a secret. Nothing here does I/O."""
