"""Accuracy with default settings on every public labelled set of a kind."""
