"""One module per algorithm, each declaring its parameters once."""
