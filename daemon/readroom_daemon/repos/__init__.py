"""Reads repos from their sources: git repositories, mirrors of URLs, and plain folders.

Sessions and snapshots get their files from here. File content passes through as bytes and is never
parsed, because only a sandbox may do that.
"""
