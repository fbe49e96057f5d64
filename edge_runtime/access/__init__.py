"""Who may pass and when, and what the door then does. Pure logic: time comes in as an argument."""
