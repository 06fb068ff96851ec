"""Talks to Tika: `pool` picks a server, `client` sends it a file, and `response` interprets the answer."""
