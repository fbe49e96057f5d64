"""A plain embedding model, on the samples of any modality."""
