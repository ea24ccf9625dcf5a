"""Monitors. A key's log is its full pages, which never change, and then the tail in its own row."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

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
    # The setting again, for queries: PostgreSQL reads nothing from JSON that has a NUL anywhere.
    Column("no_data_after", Double),
    UniqueConstraint("team", "name"),
)

# `rows` are the bytes of `algorithms.monitoring.rows`; `records` is a state, for a monitor with a distance;
# `texts` is JSON, for one with text fields. Times of records are in microseconds.
monitor_keys = Table(
    "monitor_keys",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("key", Text, primary_key=True),  # as JSON, which can hold any text
    Column("learned", BigInteger, nullable=False),
    Column("episodes", BigInteger, nullable=False),
    Column("alerting", Boolean, nullable=False),
    # The seconds of silence after which an open episode ends, and by default the key has no data.
    Column("lapses_after", Double, nullable=False, server_default="2764800"),
    Column("status", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("rows", LargeBinary, nullable=False),
    Column("records", LargeBinary),
    Column("stamps", LargeBinary),  # a random one for each recent write, the newest first
    Column("texts", LargeBinary),
    Column("alerts", BigInteger, nullable=False, server_default="0"),
    Column("snapshot", BigInteger, nullable=False, server_default="0"),  # the records that its state has seen
    Column("latest", BigInteger),  # the greatest time of any record
    Column("measured_at", Double),  # where the last records were in time, in seconds
)

monitor_pages = Table(
    "monitor_pages",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    # -1 holds the learned distance, in `records`, and -2 a state of the detector, in `rows`.
    Column("page", BigInteger, primary_key=True),
    Column("rows", LargeBinary, nullable=False),
    Column("records", LargeBinary),
    Column("newest", BigInteger),
    Column("texts", LargeBinary),
    Index("monitor_pages_by_time", "monitor", "key", "newest"),
)
