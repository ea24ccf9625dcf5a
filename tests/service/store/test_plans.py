"""A look-up reads only its own rows, even in a feed or a monitor that PostgreSQL's statistics lack."""

import pytest
from sqlalchemy import text

from isopleth.service.operations.feeds import definition
from isopleth.service.operations.monitors.definition import find
from isopleth.service.store import feed_rows
from isopleth.service.store.monitor_log import MonitorLog
from tests.support.feeds import with_ids
from tests.support.people import people

ROWS = 3000
ROWS_READ = text("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables")


@pytest.fixture
def api(make_api, production):
    return make_api(worker=False, **production)


def fill_after_analysis(api, table, kind, call, settings, records):
    with api.service.database.read() as connection:
        connection.exec_driver_sql(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        for name in ("known", "new"):
            connection.exec_driver_sql(f"ANALYZE {table}")
            api.ok("PUT", f"/v1/{kind}/{name}", json=settings)
            api.ok("POST", f"/v1/{kind}/{name}/{call}", json=records)


def rows_read(connection, look_up):
    before = connection.scalar(ROWS_READ)
    assert look_up()
    return connection.scalar(ROWS_READ) - before


def test_in_a_feed(api):
    fill_after_analysis(api, "feed_records", "feeds", "records", {}, with_ids(people(ROWS)[0]))
    feed_id, ids = definition.find(api.caller, "new").id, list(map(str, range(100)))
    with api.service.database.write() as connection:
        assert rows_read(connection, lambda: feed_rows.contents(connection, feed_id, ids[:1])) == 1
        assert rows_read(connection, lambda: feed_rows.contents(connection, feed_id, ids)) == 100
        assert rows_read(connection, lambda: feed_rows.places(connection, feed_id, "2", 10)) < 20


def test_in_a_monitor(api):
    records = [{"host": number, "load": 1} for number in range(ROWS)]
    fill_after_analysis(api, "monitor_keys", "monitors", "checks", {"key_fields": ["host"]}, records)
    with api.service.database.write() as connection:
        monitor = find(connection, api.caller, "new")
        log = MonitorLog(connection, monitor.row.id, monitor.watch(monitor.layout))
        assert rows_read(connection, lambda: log.tails([f'"{number}"' for number in range(100)])[1]) < 110
