"""Feeds. A feed's `revision` counts its writes; a process catches up by reading the rows with a later one."""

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
    false,
)

from isopleth.service.store.relations import metadata

feeds = Table(
    "feeds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("team", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("columns", JSON, nullable=False),
    Column("numeric_ids", Boolean, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("learned_at", BigInteger, nullable=False),  # the revision that last replaced the weights
    Column("decided_at", BigInteger, nullable=False),
    Column("unlearned", BigInteger, nullable=False),  # records written since the weights were learned
    Column("records", BigInteger, nullable=False),
    Column("entities", BigInteger, nullable=False),
    Column("last_entity", BigInteger, nullable=False),
    Column("last_change", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    # Drawn for each revision. After a failover that loses commits, only this tells two of one number apart.
    Column("stamp", BigInteger, nullable=False, server_default="0"),
    # The revision whose records the weights were learned from.
    Column("learned_from", BigInteger, nullable=False, server_default="0"),
    # How many records have each of `columns`, as of the revision `counted_at`.
    Column("counted_at", BigInteger, nullable=False, server_default="0"),
    Column("column_counts", JSON, nullable=False, server_default="[]"),
    Column("staging", Boolean, nullable=False, server_default=false()),  # see `feed_writes`
    UniqueConstraint("team", "name"),
)

# The stamps of recent revisions, in a ring.
feed_stamps = Table(
    "feed_stamps",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("slot", BigInteger, primary_key=True),
    Column("stamp", BigInteger, nullable=False),
)


def _record_columns() -> list[Column]:
    return [
        Column("feed", Text, primary_key=True),
        Column("id", Text, primary_key=True),
        Column("revision", BigInteger, nullable=False),
        Column("written_at", BigInteger, nullable=False),  # the revision of its content
        Column("entity", BigInteger, nullable=False),
        Column("probability", Double, nullable=False),
        Column("doubt", Text),  # the other record of a doubtful merge
        Column("doubt_probability", Double),
        Column("content", LargeBinary),
    ]


# A record's content is a JSON object of texts. A deleted record has entity 0, and no content but its version.
feed_records = Table(
    "feed_records", metadata, *_record_columns(), Index("ix_feed_records_feed_revision", "feed", "revision")
)

# The rows that a staged write has overwritten, until it ends. No other table holds a record's content.
feed_replaced = Table(
    "feed_replaced", metadata, *_record_columns(), Column("replaced_at", BigInteger, nullable=False)
)

feed_changes = Table(
    "feed_changes",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("sequence", BigInteger, primary_key=True),
    Column("type", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("entity", BigInteger),
    Column("previous", BigInteger),
    Column("stamp", BigInteger),  # of its revision; null from a release that had none
)

feed_successors = Table(
    "feed_successors",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("entity", BigInteger, primary_key=True),
    Column("successor", BigInteger, nullable=False),
    Column("revision", BigInteger),
)

feed_decisions = Table(
    "feed_decisions",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("a", Text, primary_key=True),
    Column("b", Text, primary_key=True),
    Column("same", Boolean, nullable=False),
    Column("revision", BigInteger, nullable=False, server_default="0"),
    Column("decided_at", Double),  # null from a release that kept no time
)
