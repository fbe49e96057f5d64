"""Model bundles, and the engines that run their graphs."""
