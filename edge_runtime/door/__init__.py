"""The door process. It owns the pins, OSDP and the watchdog. It needs no camera and no store."""
