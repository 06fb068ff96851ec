"""Installs and runs a Tika server and a search node on this machine, when the configuration names none."""
