"""Runs the revisions in the transaction that `isopleth migrate` opened."""

from alembic import context

from isopleth.service.store.relations import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
