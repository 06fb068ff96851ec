"""Decodes, repairs and judges text, whichever parser it came from."""
