"""Seeded tables of points with known clusters. No real data set is read."""
