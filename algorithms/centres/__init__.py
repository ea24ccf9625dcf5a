"""Clusters gathered around means, medoids and modes."""
