"""Deduplication: nearest neighbours, a fitted prior that is set to each table by EM, and average linkage."""
