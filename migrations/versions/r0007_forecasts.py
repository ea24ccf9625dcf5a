"""A monitor's records hold a forecast in place of ten signals, and its pages are found by time."""

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

HEAD = [("time", "<i8"), ("neg_log_p", "<f8")]
OLD_HEAD = [*HEAD, ("together", "<f4"), ("compared", "<f4"), ("episode", "<i4")]
NEW_HEAD = [*HEAD, ("compared", "<f4"), ("episode", "<i4"), ("unseen", "<u4")]
CODES = [(name, "u1") for name in ("status", "alert", "cause")]
FORECAST = [("value", "<f8"), ("expected", "<f8")]
OLD_FIELD = [*FORECAST, ("signals", "<f4", 9), ("cause", "u1"), ("padding", "u1", 3)]
NEW_FIELD = [*FORECAST, ("lower", "<f8"), ("upper", "<f8"), ("effect", "<f4"), ("cause", "u1")]
OUTLIER = 1
CALM, RECOVERING, UNSTATED = 0, 3, 6
# An episode used to end after this many records without an outlier.
QUIET_RECORDS = 32
SILENT_STEPS, MIN_SILENT_SECONDS = 10, 3600
OF_KEY = "monitor = :monitor AND key = :key"


def upgrade() -> None:
    op.add_column("monitors", sa.Column("no_data_after", sa.Double))
    op.add_column("monitor_pages", sa.Column("newest", sa.BigInteger))
    for table in ("monitor_pages", "monitor_keys"):
        op.add_column(table, sa.Column("texts", sa.LargeBinary))
    for name in ("alerts", "snapshot"):
        op.add_column("monitor_keys", sa.Column(name, sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("monitor_keys", sa.Column("latest", sa.BigInteger))
    op.add_column("monitor_keys", sa.Column("measured_at", sa.Double))
    op.execute("UPDATE monitor_keys SET alerts = episodes, measured_at = checked_at")
    connection = op.get_bind()
    monitors = sa.table("monitors", sa.column("id"), sa.column("layout", sa.JSON))
    for monitor, layout in connection.execute(sa.select(monitors)).all():
        query = sa.text("SELECT key FROM monitor_keys WHERE monitor = :monitor")
        for key in connection.scalars(query, {"monitor": monitor}).all() if layout else ():
            _convert_key(connection, {"monitor": monitor, "key": key}, layout)
    op.create_index("monitor_pages_by_time", "monitor_pages", ["monitor", "key", "newest"])


def _convert_key(connection: sa.Connection, key: dict, layout: dict) -> None:
    # Pages beyond the key's count were staged by a write that failed.
    learned, tail = connection.execute(
        sa.text(f"SELECT learned, rows FROM monitor_keys WHERE {OF_KEY}"), key
    ).one()
    query = f"SELECT page, rows FROM monitor_pages WHERE {OF_KEY} AND page BETWEEN 0 AND :last ORDER BY page"
    pages = connection.execute(sa.text(query), key | {"last": learned // 32 - 1}).all()
    rows = _converted(b"".join([*(page.rows for page in pages), tail]), layout)
    if not len(rows):
        return
    recent = rows[-QUIET_RECORDS:]
    rows["phase"] = UNSTATED
    rows["phase"][-1] = RECOVERING if OUTLIER in recent["status"] else CALM
    parts = np.split(rows, 32 * np.arange(1, len(pages) + 1))
    changes = [
        key | {"page": page.page, "rows": part.tobytes(), "newest": int(part["time"].max())}
        for page, part in zip(pages, parts, strict=False)
    ]
    if changes:
        update = f"UPDATE monitor_pages SET rows = :rows, newest = :newest WHERE {OF_KEY} AND page = :page"
        connection.execute(sa.text(update), changes)
    # Only keys in an episode had a `lapses_after`, which now also says when any key is silent.
    step = float(np.median(np.abs(np.diff(recent["time"])))) / 1e6 if len(recent) > 1 else 0
    values = {
        "rows": parts[-1].tobytes(),
        "latest": int(rows["time"].max()),
        "at": int(rows["time"][-1]) / 1e6,
        "silence": max(MIN_SILENT_SECONDS, SILENT_STEPS * step),
    }
    columns = "rows = :rows, latest = :latest, measured_at = :at, lapses_after = :silence"
    connection.execute(sa.text(f"UPDATE monitor_keys SET {columns} WHERE {OF_KEY}"), key | values)


def _converted(stored: bytes, layout: dict) -> np.ndarray:
    width = (len(layout["fields"]),)
    sent = [("sent", "<f8", width)] if layout.get("counters") else []
    old = np.frombuffer(stored, [*OLD_HEAD, *CODES, ("run", "u1"), ("fields", OLD_FIELD, width), *sent])
    new = np.zeros(len(old), [*NEW_HEAD, *CODES, ("phase", "u1"), ("fields", NEW_FIELD, width), *sent])
    for name in ("time", "neg_log_p", "compared", "episode", *(column[0] for column in (*CODES, *sent))):
        new[name] = old[name]
    for name in ("value", "expected", "cause"):
        new["fields"][name] = old["fields"][name]
    new["fields"]["lower"] = new["fields"]["upper"] = np.nan
    return new
