"""The training loop, with its data and losses."""
