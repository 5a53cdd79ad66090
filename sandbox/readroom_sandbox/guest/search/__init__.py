"""Exact search: an index of 1- to 3-byte grams picks blocks of packed text, which are then scanned.

The writing side (`writer`, `postings`) and the reading side share only `layout` and `grams`.
"""
