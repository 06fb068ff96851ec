"""A Tika server and a search node on this machine, for whoever configures none."""
