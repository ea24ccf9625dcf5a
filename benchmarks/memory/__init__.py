"""Peak memory of an API process, for docs/timings.md. Each module has a `table`."""
