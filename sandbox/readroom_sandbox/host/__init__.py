"""Starts, talks to and removes sandboxes. Trusts nothing that comes out of one."""
