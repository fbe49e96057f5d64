"""People, their samples and their templates, in one encrypted file."""
