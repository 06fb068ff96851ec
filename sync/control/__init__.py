"""What an operator does to a source between and during its jobs: hide, pause and retry."""
