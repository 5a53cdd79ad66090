"""Written by `python -m benchmarks.ranking fit`."""

WEIGHTS = {
    "body": 2.0,
    "passage": 3.0,
    "names": 2.0,
    "scope": 1.0,
    "file_name": 2.0,
    "name_piece": 1.0,
    "name_share": 1.0,
    "folder": 1.0,
    "identifier": 2.0,
    "word_symbol": 0.5,
    "coverage": 1.0,
    "size": 2.0,
    "is_header": -1.0,
    "is_test": -3.0,
    "is_example": -3.0,
    "is_docs": -3.0,
    "is_settings": -2.0,
    "is_changes": -4.0,
    "is_copy": -4.0,
    "is_asked_for": 3.0,
}
