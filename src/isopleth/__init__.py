"""Clustering, deduplication and outlier checks with any distance."""
