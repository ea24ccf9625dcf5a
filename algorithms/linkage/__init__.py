"""Agglomerative and divisive hierarchies, as edges for the merge tree."""
