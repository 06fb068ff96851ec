"""Marks a query's words in the files that it has found, and chooses the snippets to show."""
