"""Monitors poll Prometheus, and each key keeps what /metrics shows of it."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for column in (
        sa.Column("newest", sa.LargeBinary),
        sa.Column("paged", sa.LargeBinary),
        sa.Column("is_paging", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("labels", sa.Text),
        _counted("gap_start", sa.BigInteger),
        _counted("gap_stop", sa.BigInteger),
    ):
        op.add_column("monitor_keys", column)
    # Records that came more than a day late were history.
    op.execute(
        "UPDATE monitor_keys SET is_paging = true"
        " WHERE alerting AND measured_at + lapses_after + 86400 > checked_at"
    )
    op.create_table(
        "monitor_polls",
        sa.Column("monitor", sa.Text, primary_key=True),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("judged_until", sa.Double, nullable=False),
        _counted("watched_until", sa.Double),
        _counted("resumes_at", sa.Double),
        sa.Column("due_at", sa.Double, nullable=False),
        _counted("series", sa.Integer),
        sa.Column("warnings", sa.JSON),
        sa.Column("error", sa.JSON),
        _counted("failures", sa.Integer),
        _counted("failures_total", sa.BigInteger),
        _counted("warnings_total", sa.BigInteger),
        _counted("skipped_steps", sa.BigInteger),
        sa.Column("worker", sa.Text),
        _counted("lease_ends_at", sa.Double),
    )


def _counted(name: str, kind: type[sa.types.TypeEngine]) -> sa.Column:
    return sa.Column(name, kind, nullable=False, server_default="0")
