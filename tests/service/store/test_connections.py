"""The ways to reach PostgreSQL: URLs, several hosts, TLS and a pooler."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from sqlalchemy.exc import OperationalError

from isopleth.algorithms.core.errors import InputError
from isopleth.service.settings import Settings
from isopleth.service.store.database import Database
from tests.support.blobs import blob_records
from tests.support.certificates import certificate
from tests.support.servers import PgBouncer, Postgres, free_port


def parameters(url):
    """Those that libpq connected with."""
    with closing(Database(Settings(database_url=url))) as database, database.read() as connection:
        info = connection.connection.driver_connection.info
        return info.get_parameters() | {"password": info.password, "port": info.port}


@pytest.fixture(scope="module")
def standby(tmp_path_factory):
    """A second server. It is read-only, and has a certificate for 127.0.0.1."""
    server = Postgres(fsync=False)
    server.certificate = certificate(tmp_path_factory.mktemp("tls"), "IP:127.0.0.1")
    data = server.folder / "data"
    for file, name in zip(server.certificate, ("server.crt", "server.key"), strict=True):
        shutil.chown(shutil.copy(file, data / name), data.owner())
    (data / "postgresql.auto.conf").write_text("ssl=on\ndefault_transaction_read_only=on\n")
    with server:
        yield server


def test_the_url_and_the_environment_come_before_our_defaults(production, monkeypatch):
    url = production["database_url"]
    assert parameters(url)["connect_timeout"] == "3"
    monkeypatch.setenv("PGCONNECT_TIMEOUT", "9")
    assert parameters(url)["connect_timeout"] == "9"
    given = {"connect_timeout": "30", "keepalives_idle": "7", "options": "-cwork_mem=9MB"}
    query = "&".join(f"{name}={value}" for name, value in given.items())
    assert parameters(f"{url}?{query}").items() >= given.items()


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg"])
def test_a_password_may_hold_slashes_and_commas(production, scheme):
    url = production["database_url"].replace("postgresql://isopleth", f"{scheme}://isopleth:a/b,c+=?%40")
    assert parameters(url)["password"] == "a/b,c+=?@"


def test_a_unix_socket(servers):
    postgres, _ = servers
    folder, port = str(postgres.folder), postgres.port
    for rest in (f"/postgres?host={folder}&port={port}", f"{folder.replace('/', '%2F')}:{port}/postgres"):
        assert parameters(f"postgresql://isopleth@{rest}")["host"] == folder


def test_of_several_hosts_the_one_that_takes_writes_is_used(servers, standby):
    primary, _ = servers
    hosts = ",".join(f"127.0.0.1:{port}" for port in (free_port(), standby.port, primary.port))
    url = f"postgresql://isopleth@{hosts}/postgres"
    assert parameters(url)["port"] == primary.port
    assert parameters(f"{url}?target_session_attrs=any")["port"] == standby.port


@pytest.mark.parametrize(
    "url",
    [
        "mysql://user:secret@127.0.0.1/name",
        "host=127.0.0.1 password=secret",
        "postgresql://user:secret/name",
        "postgresql://user:secret@secret@127.0.0.1/name",
        "postgresql://user:secret@[::1/name",
    ],
)
def test_a_wrong_url_is_named_without_its_password(url):
    with pytest.raises(InputError, match="ISOPLETH_DATABASE_URL") as caught:
        Database(Settings(database_url=url))
    assert "secret" not in str(caught.value)


def test_the_documented_tls_options_verify_the_server(standby, tmp_path):
    url = f"{standby.url('postgres')}?sslmode=verify-full&sslrootcert="
    assert parameters(f"{url}{standby.certificate.file}")["sslmode"] == "verify-full"
    with pytest.raises(OperationalError, match="certificate verify failed"):
        parameters(f"{url}{certificate(tmp_path, 'IP:127.0.0.1').file}")
    with pytest.raises(OperationalError, match="does not match host name"):
        parameters(f"{url}{standby.certificate.file}&hostaddr=127.0.0.1".replace("@127.0.0.1", "@localhost"))


def test_everything_works_through_a_pooler_in_transaction_mode(servers, production, make_api):
    def use(api, number):
        model = api.fit(dataset=api.upload(blob_records()))["id"]
        assert api.labels(model) == [result["label"] for result in api.predict(model, blob_records())]
        for turn in range(8):
            record = {"id": f"{number}-{turn}", "name": f"Ann {turn}"}
            api.ok("POST", "/v1/feeds/people/records", json=[record])
            api.ok("POST", "/v1/monitors/load/checks", json=[{"value": turn}])
        api.ok("DELETE", f"/v1/models/{model}")

    with PgBouncer(servers[0]) as pooler:
        url = pooler.new_database()
        with (
            make_api(**production | {"database_url": url}) as one,
            make_api(**production | {"database_url": url}) as other,
            ThreadPoolExecutor(4) as pool,
        ):
            one.ok("PUT", "/v1/feeds/people", json={"id_field": "id"})
            one.ok("PUT", "/v1/monitors/load", json={})
            list(pool.map(use, [one, other] * 4, range(8)))
        with psycopg.connect(url) as stranger:
            left = "SELECT name FROM pg_settings WHERE source = 'session' AND name ~ 'tcp|timeout'"
            assert stranger.execute(left).fetchall() == []


def test_statements_are_prepared_where_there_is_no_pooler(production, make_api):
    api = make_api(**production, worker=False)
    for _ in range(8):
        api.ok("GET", "/v1/models")
    with api.service.database.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM pg_prepared_statements").scalar() > 0
