"""The use cases that the command line and the web pages share: search, access, status and explain."""
