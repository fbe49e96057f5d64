"""The commands that this package adds to `edgeid`. They import PyTorch only when one is run."""
