"""Exact search: an index of 1- to 3-byte grams picks blocks of packed text, which are then scanned.

`layout` describes the files, `writer` and `postings` make them, and `reader` answers from them.
"""
