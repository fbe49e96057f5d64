"""Error rates, reports and timings."""
