"""Works out who may read each item, and which groups each person is in."""
