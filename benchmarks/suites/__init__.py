"""Each module has a `run()` that yields the rows of one table."""
