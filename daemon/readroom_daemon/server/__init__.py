"""The HTTP server, which hands each group of routes the use case that it needs."""
