"""The wall around repository content: `host` starts sandboxes, `guest` runs inside them."""
