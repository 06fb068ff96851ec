"""Turns files into content (`extract`, `parsers`), and stores and searches documents (`index`)."""
