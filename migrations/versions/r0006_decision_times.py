"""A feed's decisions have an order and a time."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("feed_decisions", sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("feed_decisions", sa.Column("decided_at", sa.Double))
