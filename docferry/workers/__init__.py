"""Filling on more machines, through Celery and Redis."""
