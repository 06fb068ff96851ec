"""The steps that read a file. `sequence` runs them in order: `parse`, `embedded`, `convert`, then `ocr`."""
