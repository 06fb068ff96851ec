"""Manages the indexes themselves: creation, aliases, privileges and roles."""
