"""Finds the records that describe one thing, with no labels and no settings."""
