"""The Readroom daemon, its command line and its clients."""
