"""Monitors."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "monitors",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("team", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("layout", sa.JSON),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.UniqueConstraint("team", "name"),
    )
    op.create_table(
        "monitor_keys",
        sa.Column("monitor", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("learned", sa.BigInteger, nullable=False),
        sa.Column("episodes", sa.BigInteger, nullable=False),
        sa.Column("alerting", sa.Boolean, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("checked_at", sa.Double, nullable=False),
        sa.Column("rows", sa.LargeBinary, nullable=False),
        sa.Column("records", sa.LargeBinary),
    )
    op.create_table(
        "monitor_pages",
        sa.Column("monitor", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("page", sa.BigInteger, primary_key=True),
        sa.Column("rows", sa.LargeBinary, nullable=False),
        sa.Column("records", sa.LargeBinary),
    )
