"""Aliases, read-only keys, and a model's algorithm as a column to filter by."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "aliases",
        sa.Column("team", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, sa.ForeignKey("models.id"), nullable=False, index=True),
        sa.Column("cut", sa.JSON, nullable=False),
        sa.Column("resolved_cut", sa.JSON, nullable=False),
        sa.Column("cluster_names", sa.JSON, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("updated_at", sa.Double, nullable=False),
    )
    op.create_table(
        "alias_history",
        sa.Column("team", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, sa.ForeignKey("models.id"), primary_key=True, index=True),
        sa.Column("cut", sa.JSON, nullable=False),
        sa.Column("resolved_cut", sa.JSON, nullable=False),
        sa.Column("cluster_names", sa.JSON, nullable=False),
    )
    op.add_column("api_keys", sa.Column("read_only", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("models", sa.Column("aligned_to", sa.JSON))
    op.add_column("models", sa.Column("algorithm", sa.Text, nullable=False, server_default=""))
    # Not in SQL: PostgreSQL cannot look into JSON that holds a NUL anywhere.
    models = sa.table("models", sa.column("id"), sa.column("request", sa.JSON), sa.column("algorithm"))
    connection = op.get_bind()
    stored = connection.execute(sa.select(models.c.id, models.c.request))
    if rows := [{"model": model, "named": request["algorithm"]} for model, request in stored]:
        change = sa.update(models).where(models.c.id == sa.bindparam("model"))
        connection.execute(change.values(algorithm=sa.bindparam("named")), rows)
