"""Whole runs, from a seed to a bundle."""
