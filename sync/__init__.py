"""Keeps an index equal to its source: reconcile makes names, paths and readers right, and fill makes text right."""
