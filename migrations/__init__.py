"""Alembic revisions: the only way that a schema is made."""
