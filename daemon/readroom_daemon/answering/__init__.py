"""Turns a question into an answer with checked citations."""
