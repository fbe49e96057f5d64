"""The `edgeid` command: parse, call, show."""
