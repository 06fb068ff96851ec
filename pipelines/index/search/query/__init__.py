"""Turns a parsed query into the cluster's query language."""
