"""The browser app, which the daemon serves as it is, with no build step."""
