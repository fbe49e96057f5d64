"""Live cameras: their drivers, their lamp and exposure, and the guards on what they send."""
