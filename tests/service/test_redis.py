"""The ways to reach Redis, and what is said at the start about a server that will not do."""

import os
from contextlib import closing

import pytest
import redis
from click.testing import CliRunner

from isopleth.algorithms.core.errors import InputError
from isopleth.cli import main
from isopleth.service.broker import Broker
from isopleth.service.context import Service
from isopleth.service.errors import Problem
from isopleth.service.settings import Settings
from tests.support.blobs import blob_records
from tests.support.certificates import certificate
from tests.support.installed import program
from tests.support.servers import Redis, free_port
from tests.support.service import Running


@pytest.fixture(autouse=True)
def installed():
    program("redis-server")


@pytest.fixture
def use(tmp_path):
    """Checks the broker at a URL, and then that a message arrives."""

    def check_and_send(url):
        with closing(Service(Settings(broker_url=url, data_dir=str(tmp_path)))) as service:
            service.broker.check()
            before = service.broker.depth("small")
            service.broker.send("job", "small")
            assert service.broker.depth("small") == before + 1

    return check_and_send


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """What each command prints as it refuses to start."""
    monkeypatch.setattr("isopleth.service.server.Server", None)
    monkeypatch.setattr("isopleth.workers.supervisor.supervise", None)
    monkeypatch.setattr("isopleth.service.logs.log_to_stderr", lambda: None)
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def start(**settings):
        variables = {f"ISOPLETH_{name.upper()}": value for name, value in settings.items()}
        port = f"--port={free_port()}"
        results = [
            CliRunner().invoke(main, [*command, f"--data-dir={tmp_path}"], env=variables)
            for command in (["serve", port], ["api", port], ["worker"])
        ]
        ((exit_code, output),) = {(result.exit_code, result.output) for result in results}
        assert exit_code == 1
        return output

    return start


def test_tls_is_verified_by_authority_and_by_name(tmp_path, use, refusal):
    other = certificate(tmp_path, "DNS:other.example")
    with Redis(tls=other) as server:
        url = f"rediss://127.0.0.1:{server.port}/0"
        assert "self-signed" in refusal(broker_url=url)
        assert "mismatch" in refusal(broker_url=f"{url}?ssl_ca_certs={other.file}")
        assert "absent.pem" in refusal(broker_url=f"{url}?ssl_ca_certs=absent.pem")
        # Also for a server that was down at the start, and so was never checked.
        with pytest.raises(Exception, match="certificate verify failed"):
            Broker(Settings(broker_url=url)).send("job", "small")
        # Each on its own database, since kombu pools a process's connections by their address.
        url = url.removesuffix("/0")
        use(f"{url}/1?ssl_ca_certs={other.file}&ssl_check_hostname=false")
        use(f"{url}/2?ssl_cert_reqs=none")


def test_jobs_run_over_tls_with_options_in_the_url(tmp_path, launch, use, monkeypatch):
    own = certificate(tmp_path, "IP:127.0.0.1")
    with Redis("--requirepass", "a;b", tls=own) as server:
        url = f"rediss://:a;b@127.0.0.1:{server.port}/0"
        options = f"ssl_ca_certs={own.file}&socket_timeout=7.5&socket_keepalive=true&client_name=shop"
        api = Running(launch("serve", broker_url=f"{url}?{options}", large_jobs=0).ready())
        api.fit(records=blob_records())
        with redis.Redis.from_url(url, ssl_ca_certs=str(own.file)) as client:
            assert "shop" in {connection["name"] for connection in client.client_list()}
        assert '"error"' not in api.role.log.read_text()
        monkeypatch.setenv("SSL_CERT_FILE", str(own.file))
        use(url.replace("/0", "/1"))


def test_a_unix_socket_and_an_account_without_info(use):
    with Redis("--unixsocket", "redis.sock", "--rename-command", "INFO", "") as server:
        use(f"redis+socket://{server.folder}/redis.sock?virtual_host=2&socket_timeout=3")


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("redis://:secret@127.0.0.1:1/0?socket_timeot=1", "Did you mean 'socket_timeout'"),
        ("redis://:secret@127.0.0.1:1/0?socket_timeout=soon", "socket_timeout cannot be 'soon'"),
        ("rediss://:secret@127.0.0.1:1/0?ssl_cert_reqs=yes", "ssl_cert_reqs cannot be 'yes'"),
        ("redis://:secret/@127.0.0.1:1/0", "Percent-encode"),
        ("amqp://user:secret@127.0.0.1:1", "must have the form"),
        ("127.0.0.1:1", "must have the form"),
    ],
)
def test_a_wrong_url_is_named_without_its_password(url, named):
    with pytest.raises(InputError, match=named) as caught:
        Broker(Settings(broker_url=url))
    assert "ISOPLETH_BROKER_URL" in str(caught.value) and "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "database", "named"),
    [
        (["--requirepass", "other"], 0, "invalid username-password"),
        (["--requirepass", "secret"], 5000, "DB index is out of range"),
    ],
)
def test_a_server_that_will_not_do_stops_the_start(options, database, named, refusal):
    with Redis(*options) as server:
        output = refusal(broker_url=f"redis://:secret@127.0.0.1:{server.port}/{database}")
    assert named in output and "secret" not in output


@pytest.mark.parametrize(
    ("server", "named"),
    [
        ({"redis_version": "6.0.16"}, "Redis 6.0.16 is too old. Isopleth needs 6.2"),
        ({"redis_version": "7.2.0", "redis_mode": "cluster"}, "cluster mode"),
    ],
)
def test_redis_s_version_and_mode_are_checked(production, refusal, monkeypatch, server, named):
    monkeypatch.setattr(redis.Redis, "info", lambda *_: server)
    assert named in refusal(broker_url=production["broker_url"])


def test_the_databases_versions_are_checked(production, refusal, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "needs 3.35 or later" in refusal()
    monkeypatch.setattr("psycopg.ConnectionInfo.server_version", 11_00_22)
    assert "PostgreSQL 11 is too old" in refusal(**production)


def test_a_replica_counts_as_down_but_may_be_promoted(use):
    with Redis("--replicaof", "127.0.0.1", str(free_port())) as server:
        with pytest.raises(Exception, match="read only replica") as caught:
            use(url := server.new_database())
        assert not isinstance(caught.value, Problem)
        with redis.Redis.from_url(url) as client:
            client.replicaof("NO", "ONE")
        use(url)


def test_the_api_starts_while_both_servers_are_down_and_says_why(launch):
    address = f"127.0.0.1:{free_port()}"
    urls = {"database_url": f"postgresql://u:secret@{address}/d", "broker_url": f"redis://:secret@{address}"}
    api = Running(launch("api", **urls, api_keys="key").ready())
    assert {"isopleth_database_up 0.0", "isopleth_broker_up 0.0"} <= set(api.get("/metrics").text.split("\n"))
    log = api.role.log.read_text()
    assert log.count("cannot be used yet") == 2 and "Connection refused" in log and "secret" not in log
