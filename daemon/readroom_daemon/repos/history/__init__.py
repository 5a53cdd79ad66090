"""Log, blame and diff. Git only lists and streams here; a historian reads what it streams."""
