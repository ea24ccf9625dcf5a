"""With a real Prometheus on loopback, which scrapes a small exporter and the service."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import requests
import yaml
from prometheus_client import CollectorRegistry, Gauge, start_http_server
from prometheus_client.parser import text_string_to_metric_families

from isopleth.service.operations.monitors import gauges
from tests.support.installed import program
from tests.support.series import lately
from tests.support.servers import eventually, free_port
from tests.support.service import Api

RULES = Path(__file__).parents[3] / "deploy" / "alerts.yml"


@contextmanager
def exporter():
    """Six web hosts and six busier database hosts. The load of web-2 is three times too high."""
    registry, rng = CollectorRegistry(), np.random.default_rng(0)
    load = Gauge("host_load", "Load.", ["host"], registry=registry)
    levels = {f"{kind}-{n}": level for kind, level in (("web", 20), ("db", 200)) for n in range(6)} | {
        "web-2": 60
    }
    for host, level in levels.items():
        load.labels(host).set_function(lambda level=level: rng.normal(level, 1))
    server, _ = start_http_server(0, "127.0.0.1", registry)
    try:
        yield f"127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


@contextmanager
def prometheus(folder, exporter_address, service_address):
    def job(name, target, interval):
        return {"job_name": name, "scrape_interval": interval, "static_configs": [{"targets": [target]}]}

    jobs = [job("fleet", exporter_address, "200ms"), job("isopleth", service_address, "2s")]
    settings = {
        "global": {"evaluation_interval": "500ms"},
        "rule_files": [str(RULES)],
        "scrape_configs": jobs,
    }
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    address = f"127.0.0.1:{free_port()}"
    flags = {"config.file": "prometheus.yml", "storage.tsdb.path": "data", "web.listen-address": address}
    command = [program("prometheus"), *(f"--{name}={value}" for name, value in flags.items())]
    with (
        subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process,
        Api(f"http://{address}") as api,
    ):
        try:
            yield api
        finally:
            process.kill()


def query(server, expression):
    with suppress(requests.RequestException):
        return server.get("/api/v1/query", params={"query": expression}).json()["data"]["result"]
    return []


def test_the_rules_fire_as_they_should():
    subprocess.run(
        [program("promtool"), "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True
    )


def test_a_real_range_reply_is_checked_unchanged_and_a_monitors_episode_pages(live, tmp_path):
    live.ok("PUT", "/v1/monitors/paging", json={"key_fields": ["host"]})
    live.ok(
        "POST",
        "/v1/monitors/paging/checks",
        json=lately([0] * 50 + [9], host="a") + lately([0] * 51, host="b"),
    )
    with exporter() as fleet, prometheus(tmp_path, fleet, live.url.removeprefix("http://")) as server:
        eventually(lambda: query(server, "count_over_time(host_load[1m]) > 15"), what="scrapes")
        span = {"query": "host_load", "start": time.time() - 10, "end": time.time(), "step": 0.2}
        body = server.ok("GET", "/api/v1/query_range", params=span).content
        firing = eventually(
            lambda: query(server, 'ALERTS{monitor="paging",alertstate="firing"}'), what="the alert"
        )
    reply = live.ok("POST", "/v1/peer-checks", data=body).json()
    statuses = {result["metric"]["host"]: result["status"] for result in reply["results"]}
    assert statuses.pop("web-2") == "outlier"
    assert list(statuses.values()) == ["normal"] * 11
    assert len(reply["band"]["packs"]) == 2
    assert [(alert["metric"]["alertname"], alert["metric"]["key"]) for alert in firing] == [
        ("IsoplethOutlier", "a")
    ]
    live.ok("DELETE", "/v1/monitors/paging")


def test_metrics_follow_an_episode_from_start_to_end(each_api):
    def samples():
        families = text_string_to_metric_families(each_api.ok("GET", "/metrics").text)
        return {
            (
                sample.name.removeprefix("isopleth_monitor_"),
                sample.labels.get("key") or sample.labels.get("status"),
            ): sample.value
            for family in families
            for sample in family.samples
            if sample.labels.get("monitor") == "m"
        }

    host = 'a "quoted"\nhost'
    each_api.ok("PUT", "/v1/monitors/m", json={"key_fields": ["host"]})
    assert samples()["records_total", None] == 0
    sent = lately([0] * 50 + [9] + [0] * 32, host=host)
    each_api.ok("POST", "/v1/monitors/m/checks", json=sent[:51])
    assert (
        samples().items()
        >= {("alerting", host): 1, ("keys", "outlier"): 1, ("open_episodes", None): 1}.items()
    )
    each_api.ok("POST", "/v1/monitors/m/checks", json=sent[51:])
    assert ("alerting", host) not in samples()
    assert (
        samples().items()
        >= {("alerts_total", None): 1, ("keys", "normal"): 1, ("records_total", None): 83}.items()
    )
    each_api.ok("DELETE", "/v1/monitors/m/keys", params={"key": host})
    assert samples().items() >= {("alerts_total", None): 1, ("records_total", None): 83}.items()


def test_a_storm_in_one_monitor_hides_no_alert_of_another(each_api, monkeypatch):
    monkeypatch.setattr(gauges, "MAX_ALERTING_SERIES", 2)
    for name, hosts in (("a", "xyz"), ("b", "x")):
        each_api.ok("PUT", f"/v1/monitors/{name}", json={"key_fields": ["host"]})
        sent = [record for host in hosts for record in lately([0] * 50 + [9], host=host)]
        each_api.ok("POST", f"/v1/monitors/{name}/checks", json=sent)
    families = text_string_to_metric_families(each_api.ok("GET", "/metrics").text)
    (alerting,) = (family for family in families if family.name == "isopleth_monitor_alerting")
    assert sorted(sample.labels["monitor"] for sample in alerting.samples) == ["a", "a", "b"]
