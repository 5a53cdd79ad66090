"""The tools that users and the model call: their registry, and the runner that audits them."""
