"""Clusters that show in only some of the fields."""
