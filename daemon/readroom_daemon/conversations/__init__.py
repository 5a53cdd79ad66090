"""The questions and answers of a session, and their saved form."""
