"""Palm veins: locate, crop, judge, enhance, describe, align."""
