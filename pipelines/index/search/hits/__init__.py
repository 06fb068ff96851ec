"""What a person is shown of each file that a search has found."""
