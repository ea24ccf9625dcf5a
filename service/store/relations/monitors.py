"""Monitors. A key's log is its full pages, which never change, and then the tail in its own row."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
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
    Column("snapshot", BigInteger, nullable=False, server_default="0"),  # the records in its stored state
    Column("latest", BigInteger),  # the greatest time of any record
    Column("measured_at", Double),  # the time that its records have reached, in seconds
    Column("newest", LargeBinary),  # the row of that time
    # "Paging" here is that of someone on call. An episode pages from its first outlier that is not past data.
    Column("paged", LargeBinary),  # that outlier's row
    Column("is_paging", Boolean, nullable=False, server_default=false()),
    Column("labels", Text),  # as JSON, where the key is a series of Prometheus
    # When it was last checked while new, or over a day behind.
    Column("backfill_at", Double, nullable=False, server_default="0"),
    # The last gap in its records' times that was longer than its window.
    Column("gap_start", BigInteger, nullable=False, server_default="0"),
    Column("gap_stop", BigInteger, nullable=False, server_default="0"),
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

# How far each monitor with a query has come. Times are in seconds.
monitor_polls = Table(
    "monitor_polls",
    metadata,
    Column("monitor", Text, primary_key=True),
    Column("started_at", Double, nullable=False),  # when the query was set. Earlier steps are history
    Column("judged_until", Double, nullable=False),  # it moves in the transaction that stores the verdicts
    # The time against which keys are silent. It stands still while the monitor is behind, and after an
    # outage until `resumes_at`, so that Prometheus has time to scrape every target again.
    Column("watched_until", Double, nullable=False, server_default="0"),
    Column("resumes_at", Double, nullable=False, server_default="0"),
    Column("due_at", Double, nullable=False),
    Column("series", Integer, nullable=False, server_default="0"),  # in the last reply
    Column("warnings", JSON),  # of the last reply
    Column("error", JSON),  # why the last attempt failed
    Column("failures", Integer, nullable=False, server_default="0"),  # in a row
    Column("failures_total", BigInteger, nullable=False, server_default="0"),
    Column("warnings_total", BigInteger, nullable=False, server_default="0"),
    Column("skipped_steps", BigInteger, nullable=False, server_default="0"),
    # One worker at a time asks Prometheus, and keeps the keys in its memory.
    Column("worker", Text),
    Column("lease_ends_at", Double, nullable=False, server_default="0"),
)
