"""Feeds."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "feeds",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("team", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("columns", sa.JSON, nullable=False),
        sa.Column("numeric_ids", sa.Boolean, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("learned_at", sa.BigInteger, nullable=False),
        sa.Column("decided_at", sa.BigInteger, nullable=False),
        sa.Column("unlearned", sa.BigInteger, nullable=False),
        sa.Column("records", sa.BigInteger, nullable=False),
        sa.Column("entities", sa.BigInteger, nullable=False),
        sa.Column("last_entity", sa.BigInteger, nullable=False),
        sa.Column("last_change", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("team", "name"),
    )
    op.create_table(
        "feed_records",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("written_at", sa.BigInteger, nullable=False),
        sa.Column("entity", sa.BigInteger, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("doubt", sa.Text),
        sa.Column("doubt_probability", sa.Double),
        sa.Column("content", sa.LargeBinary),
        sa.Index("ix_feed_records_feed_revision", "feed", "revision"),
    )
    op.create_table(
        "feed_changes",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("sequence", sa.BigInteger, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("entity", sa.BigInteger),
        sa.Column("previous", sa.BigInteger),
    )
    op.create_table(
        "feed_successors",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("entity", sa.BigInteger, primary_key=True),
        sa.Column("successor", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "feed_decisions",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("a", sa.Text, primary_key=True),
        sa.Column("b", sa.Text, primary_key=True),
        sa.Column("same", sa.Boolean, nullable=False),
    )
