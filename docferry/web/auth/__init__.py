"""Signing in and out, and knowing which user sent a request."""
