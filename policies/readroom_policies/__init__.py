"""Decides who may read what, and which text is a secret.

Both the daemon and the sandboxes use this package. It imports neither, and does no I/O.
"""
