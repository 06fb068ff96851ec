"""The service that keeps the index fresh."""
