"""Talks to the model, shares it fairly, and reads its replies. It knows nothing of repos."""
