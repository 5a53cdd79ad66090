"""Syntax colours and markdown for the web app."""
