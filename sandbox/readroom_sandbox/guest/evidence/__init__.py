"""Chooses the evidence for a question: the lines that go into the model's first prompt.

`gather` is the entry point. It ranks files, finds the best spots in them, and selects lines around
those until the budget is spent.
"""
