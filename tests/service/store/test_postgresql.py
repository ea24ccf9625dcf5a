"""A PostgreSQL that is set up otherwise than by default, or that drops its connections."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import psycopg
import pytest

from tests.support.blobs import blob_records
from tests.support.calls import problem


@pytest.fixture
def admin(production):
    with psycopg.connect(production["database_url"], autocommit=True) as connection:
        yield connection


def hang_up(admin):
    others = "pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    admin.execute(f"SELECT pg_terminate_backend(pid, 10000) FROM {others}")


def test_a_stricter_default_isolation_does_not_defeat_the_locks(admin, production, make_api):
    admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_isolation='repeatable read'")
    api, together = make_api(**production, worker=False), Barrier(6)

    def send(turn):
        together.wait()
        return api.post(
            "/v1/datasets", json=blob_records(), headers={"Idempotency-Key": str(turn // 6)}
        ).status_code

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(send, range(30))) == {201}
    assert len(api.get("/v1/datasets").json()["items"]) == 5


def test_a_database_with_no_encoding_keeps_text(admin, production, make_api):
    admin.execute(f"CREATE DATABASE {admin.info.dbname}_raw ENCODING SQL_ASCII TEMPLATE template0")
    api = make_api(**production | {"database_url": production["database_url"] + "_raw"})
    assert api.fit(records=blob_records(), name="Zoë 名")["name"] == "Zoë 名"
    assert len(api.ok("GET", "/v1/models", params={"search": "zoË 名"}).json()["items"]) == 1


def test_a_database_that_became_read_only_is_a_503_until_it_is_not(admin, production, make_api):
    api = make_api(**production, worker=False)
    admin.execute(f"ALTER DATABASE {admin.info.dbname} SET default_transaction_read_only=on")
    hang_up(admin)
    api.ok("GET", "/v1/datasets")
    problem(api.post("/v1/datasets", json=blob_records()), 503, "database_unavailable")
    admin.execute(f"ALTER DATABASE {admin.info.dbname} RESET default_transaction_read_only")
    api.upload(blob_records())


def test_the_server_soon_drops_the_locks_of_a_machine_that_vanished(production, make_api):
    with make_api(**production, worker=False).service.database.read() as connection:
        idle, interval, count, unacknowledged = (
            int(connection.exec_driver_sql(f"SHOW tcp_{name}").scalar())
            for name in ("keepalives_idle", "keepalives_interval", "keepalives_count", "user_timeout")
        )
    assert 0 < idle + interval * count <= 60
    assert 0 < unacknowledged <= 60_000


def test_a_burst_of_calls_leaves_its_connections_open_for_the_next(production, make_api):
    database, together = make_api(**production, worker=False).service.database, Barrier(12)

    def server_process(_):
        with database.read() as connection:
            together.wait()
            return connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()

    with ThreadPoolExecutor(12) as pool:
        first, second = (set(pool.map(server_process, range(12))) for _ in range(2))
    assert first == second
