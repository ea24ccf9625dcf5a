"""A monitor's open episodes lapse, and its keys can be deleted."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for name in ("deleted_records", "deleted_episodes"):
        op.add_column("monitors", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    # A key's pace is not known here, so it gets the 32 days of a daily one until its next record.
    op.add_column(
        "monitor_keys", sa.Column("lapses_after", sa.Double, nullable=False, server_default="2764800")
    )
