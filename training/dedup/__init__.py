"""Fits the prior of deduplication to generated tables."""
