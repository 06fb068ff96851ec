"""Turns texts into vectors, for search by meaning. What uses a model or NumPy needs `docferry[semantic]`."""
