"""Each use case once. A change and its audit row share one transaction."""
