"""Turns texts into vectors, for search by meaning. Only `settings` and `errors` work without `docferry[semantic]`."""
