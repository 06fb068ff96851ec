"""The commands, in groups. A group's package declares their options, and has a module for the work of each."""
