"""Log, blame and diff. Git only lists and streams here; a sandbox reads what it streams."""
