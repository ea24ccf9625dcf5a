"""Each module here lists its metrics in `METRICS`."""
