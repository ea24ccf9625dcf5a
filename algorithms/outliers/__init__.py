"""Outlier scores for the records of a table."""
