"""The layout of everything that is stored in the cluster. No other package spells out a stored name."""
