"""Search, calibration and evidence across frames: the only place that decides a match."""
