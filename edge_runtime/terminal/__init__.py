"""The capture loop."""
