"""Opens and ends sessions, and starts and removes their sandboxes."""
