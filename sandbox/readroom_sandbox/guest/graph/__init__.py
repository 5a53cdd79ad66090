"""The code graph: who uses, calls and implements what.

The builder stores each file's *facts*: its scopes, the names bound in them, and where its comments
and strings are. Uses are not stored, since the search index already finds each place that holds a
word. A query reads the expression at each such place, and resolves it through the facts. So no
file's facts depend on another file, and a commit rewrites only its own.

`building` runs in the builder. In a worker, `queries` stands on `resolving`, which stands on
`reading`.
"""
