"""Reads and writes documents and state for jobs and operators. It applies no reader filter."""
