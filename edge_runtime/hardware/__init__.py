"""Pins, the card reader and the OSDP line."""
