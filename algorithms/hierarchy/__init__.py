"""The merge tree, and the cuts that read it."""
