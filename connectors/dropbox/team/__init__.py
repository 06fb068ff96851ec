"""What only a team's token can do: list the team's members, their own folders and its other namespaces."""
