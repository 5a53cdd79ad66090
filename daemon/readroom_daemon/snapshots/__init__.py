"""Builds and caches snapshots: a repo's permitted files at one commit, masked and indexed.

Sessions ask `SnapshotCache` for one and mount it in a worker. Nothing here authorizes a user or
parses a file: the rules come from the caller, and a builder sandbox masks and indexes.
"""
