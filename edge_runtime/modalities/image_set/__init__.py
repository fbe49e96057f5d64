"""Image sets: an object or a person, from several views."""
