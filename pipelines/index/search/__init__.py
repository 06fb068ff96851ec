"""Searches the index on behalf of one person, who finds only what they may read."""
