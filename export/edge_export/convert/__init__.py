"""From a PyTorch network to verified int8 graphs."""
