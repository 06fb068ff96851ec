"""Talks to Google: credentials, sign-in, requests and their errors."""
