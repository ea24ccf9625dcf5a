"""Each module is a part of docs/timings.md, with `run(clock)`."""
