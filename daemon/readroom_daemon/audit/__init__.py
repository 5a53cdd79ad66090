"""The record of who asked what. It never holds file text, answers or credentials."""
