"""Columns in, arrays out. Nothing here knows of HTTP, databases or queues."""
