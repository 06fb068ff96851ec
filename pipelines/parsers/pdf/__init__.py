"""Parsers of PDF, which use PDFium."""
