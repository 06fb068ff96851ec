"""Replaces a source's index with a copy while search goes on: rebuild, migration and rollback."""
