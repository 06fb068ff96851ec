"""The application: the command line, the configuration, the web service and the local services."""
