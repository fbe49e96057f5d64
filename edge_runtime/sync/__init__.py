"""Several doors: one primary shares people with its followers, through an MQTT broker."""
