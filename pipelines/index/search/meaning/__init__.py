"""Search by meaning: finds the files with the nearest passages, and ranks them together with the words' matches."""
