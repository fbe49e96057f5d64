"""The HTTP API. Each route parses, calls an operation, and answers."""
