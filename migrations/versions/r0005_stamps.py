"""Writes to feeds and monitors are stamped, a large one is staged, and a feed counts its columns."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    for name in ("stamp", "learned_from", "counted_at"):
        op.add_column("feeds", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("feeds", sa.Column("column_counts", sa.JSON, nullable=False, server_default="[]"))
    op.add_column("feeds", sa.Column("staging", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("feed_changes", sa.Column("stamp", sa.BigInteger))
    op.add_column("feed_successors", sa.Column("revision", sa.BigInteger))
    op.add_column("monitor_keys", sa.Column("stamps", sa.LargeBinary))
    op.create_table(
        "feed_stamps",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("slot", sa.BigInteger, primary_key=True),
        sa.Column("stamp", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "feed_replaced",
        sa.Column("feed", sa.Text, primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("written_at", sa.BigInteger, nullable=False),
        sa.Column("entity", sa.BigInteger, nullable=False),
        sa.Column("probability", sa.Double, nullable=False),
        sa.Column("doubt", sa.Text),
        sa.Column("doubt_probability", sa.Double),
        sa.Column("content", sa.LargeBinary),
        sa.Column("replaced_at", sa.BigInteger, nullable=False),
    )
