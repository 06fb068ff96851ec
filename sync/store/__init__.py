"""How jobs read and write documents and state records in the cluster."""
