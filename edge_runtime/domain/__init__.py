"""The dataclasses, contracts and errors that every layer shares."""
