"""Finds the citations in an answer, and checks them against what the model was shown."""
