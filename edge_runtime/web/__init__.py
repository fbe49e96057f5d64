"""The admin console and the HTTP API. Pages only show; every change goes through the API."""
