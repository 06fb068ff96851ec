"""Parsers of the files of office programs and databases."""
