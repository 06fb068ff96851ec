"""The application: command line, configuration and local services."""
