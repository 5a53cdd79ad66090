"""Turns a question into an answer. Knows tools and the model, never grants or containers."""
