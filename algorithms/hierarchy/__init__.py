"""The condensed tree, and the cuts that read it."""
