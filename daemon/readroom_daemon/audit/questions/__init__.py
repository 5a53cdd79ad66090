"""Makes a question safe to log, with secrets masked and pasted code left out."""
