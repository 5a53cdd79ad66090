"""Imports the `ollama` library, whatever `OLLAMA_HOST` holds.

On import it makes a client from that variable, and a malformed one is a traceback that may quote a
password. `parse_address` reads the variable instead.
"""

import os

_host = os.environ.pop("OLLAMA_HOST", None)
try:
    import ollama
finally:
    if _host is not None:
        os.environ["OLLAMA_HOST"] = _host

__all__ = ["ollama"]
