"""Builds and caches snapshots: a repo at one commit, as one set of rules lets it be read."""
