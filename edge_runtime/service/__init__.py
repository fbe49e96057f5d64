"""The recognition process of a running terminal: camera, decisions, records and the local API."""
