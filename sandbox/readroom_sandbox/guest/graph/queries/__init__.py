"""Answers `references`: `query` finds the places, `judge` grades them, and `pages` shows them."""
