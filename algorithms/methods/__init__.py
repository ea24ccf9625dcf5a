"""One module for each algorithm: its parameters, a quick `check`, and a `fit` that returns a frozen model."""
