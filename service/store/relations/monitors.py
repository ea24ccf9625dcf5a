"""Monitors. A key's log is its full pages, which never change, and then the tail in its own row."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, LargeBinary, Table, Text, UniqueConstraint

from isopleth.service.store.relations import metadata

monitors = Table(
    "monitors",
    metadata,
    Column("id", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("settings", JSON, nullable=False),  # as the caller gave them
    Column("layout", JSON),  # the columns, once the first records have settled them
    Column("revision", BigInteger, nullable=False),  # drawn anew when either changes
    Column("created_at", Double, nullable=False),
    # Of the keys that were deleted, so that the totals never fall.
    Column("deleted_records", BigInteger, nullable=False, server_default="0"),
    Column("deleted_episodes", BigInteger, nullable=False, server_default="0"),
    UniqueConstraint("team", "name"),
)

# `rows` are the bytes of `algorithms.monitoring.rows`; `records` is a state, for a monitor with a distance.
monitor_keys = Table(
    "monitor_keys",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # as JSON, which can hold any text
    Column("learned", BigInteger, nullable=False),
    Column("episodes", BigInteger, nullable=False),
    Column("alerting", Boolean, nullable=False),
    # The seconds after `checked_at` at which an open episode ends, if no record comes.
    Column("lapses_after", Double, nullable=False, server_default="2764800"),
    Column("status", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("rows", LargeBinary, nullable=False),
    Column("records", LargeBinary),
    Column("stamps", LargeBinary),  # a random one for each recent write, the newest first
)

monitor_pages = Table(
    "monitor_pages",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("page", BigInteger, primary_key=True),  # -1 holds the learned distance, in `records`
    Column("rows", LargeBinary, nullable=False),
    Column("records", LargeBinary),
)
