"""Understands a query as it was typed. Nothing here knows the index."""
