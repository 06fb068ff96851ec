"""Reads a running Workplace Search, and turns what it holds into a configuration and files to import."""
