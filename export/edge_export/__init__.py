"""Workstation tools that train networks and turn them into bundles."""
