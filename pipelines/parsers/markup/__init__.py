"""Parsers of text that has a syntax: HTML, XML and JSON."""
