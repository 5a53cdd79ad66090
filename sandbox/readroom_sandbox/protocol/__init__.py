"""The messages that cross the sandbox wall. They are all that the host and the guest share."""
