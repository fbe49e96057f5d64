"""Gait: who is walking past a fixed camera."""
