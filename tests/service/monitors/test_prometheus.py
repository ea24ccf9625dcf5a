"""With a real Prometheus and a real Alertmanager on loopback, and the rules that are shipped."""

import json
import re
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from isopleth.service.operations.monitors import key_gauges
from tests.service.monitors.test_monitors import PATH, call, put
from tests.service.monitors.test_queries import poll
from tests.support.calls import problem
from tests.support.fleets import fleet
from tests.support.installed import program
from tests.support.prometheus import RULES, Alertmanager, Prometheus, answering, scrape_job, steady
from tests.support.series import lately
from tests.support.servers import eventually
from tests.support.service import Api, Running

STEP = 0.2
HOSTS = [{"instance": f"web-{n:02}", "job": "web", "zone": f"zone-{'abc'[n // 10]}"} for n in range(30)]
DASHBOARD = RULES.with_name("dashboard.json")


class Fleet:
    """An exporter. A host answers in about 100 ms, in 300 while it is broken, and not at all once gone."""

    def __init__(self):
        self.rng, self.broken, self.gone = np.random.default_rng(0), set(), set()

    def __call__(self, *_):
        lines = [
            f'latency{{instance="{name}",job="web",zone="{host["zone"]}"}} '
            f"{self.rng.uniform(98, 102) + 200 * (name in self.broken)}\n"
            for host in HOSTS
            if (name := host["instance"]) not in self.gone
        ]
        return 200, {"Content-Type": "text/plain; version=0.0.4"}, "".join(lines).encode()

    def past(self):
        """Ten minutes, the last of which had a fault that is over."""
        times = (time.time() + STEP * np.arange(-3000, 0)).round(3)
        values = self.rng.uniform(98, 102, (len(HOSTS), len(times)))
        values[5, -200:-190] += 200
        return times, values


class Pager:
    """Takes Alertmanager's notifications."""

    def __init__(self):
        self.received = []

    def __call__(self, _path, _headers, body):
        self.received.append(json.loads(body))
        return 200, {}, b""

    def wait_for(self, name, zone, status, hosts):
        """The alerts of a notification that has just these hosts."""

        def found():
            for each in self.received:
                if (each["groupLabels"], each["status"]) == ({"alertname": name, "zone": zone}, status):
                    yield {alert["labels"]["instance"] for alert in each["alerts"]} == hosts and each[
                        "alerts"
                    ]

        return eventually(lambda: next(filter(None, found()), None), what=f"{name} to be {status} in {zone}")


def test_the_rules_fire_as_they_should():
    subprocess.run(
        [program("promtool"), "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True
    )


def test_one_call_pages_for_a_host_and_then_a_zone_and_resolves(launch):
    hosts, pager, prometheus = Fleet(), Pager(), Prometheus()
    with ExitStack() as stack:
        api = Running(launch("serve", prometheus_url=prometheus.url).ready())
        hook = {"url": f"http://{stack.enter_context(answering(pager))}"}
        route = {
            "receiver": "pager",
            "group_by": ["alertname", "zone"],
            "group_wait": "0s",
            "group_interval": "1s",
        }
        routing = {"route": route, "receivers": [{"name": "pager", "webhook_configs": [hook]}]}
        manager = stack.enter_context(Alertmanager().configured(routing))
        settings = {
            "global": {"evaluation_interval": "500ms"},
            "rule_files": [str(RULES)],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [manager.address]}]}]},
            "scrape_configs": [
                scrape_job("web", stack.enter_context(answering(hosts)), "200ms", honor_labels=True),
                scrape_job("isopleth", api.url.removeprefix("http://"), "1s", honor_labels=True),
            ],
        }
        stack.enter_context(prometheus.configured(settings).holding("latency", HOSTS, *hosts.past()))
        eventually(lambda: prometheus.query("count_over_time(up{job='web'}[1m]) > 5"), what="scrapes")

        settings = {
            "query": "latency",
            "step": STEP,
            "backfill": "10m",
            "min_deviation": 20,
            "no_data_after": 3,
        }
        api.ok("PUT", "/v1/monitors/latency", json=settings)

        eventually(lambda: prometheus.query("count(isopleth_monitor_upper) == 30"), what="the bands")
        hosts.broken = {"web-03"}
        (alert,) = pager.wait_for("IsoplethOutlier", "zone-a", "firing", {"web-03"})
        hosts.broken = hosts.broken | (zone := {f"web-{n}" for n in range(20, 30)})
        pager.wait_for("IsoplethOutlier", "zone-c", "firing", zone)
        hosts.broken, hosts.gone = set(), {"web-15"}
        pager.wait_for("IsoplethOutlier", "zone-a", "resolved", {"web-03"})
        eventually(lambda: resolved(pager) >= zone, what="the zone to be resolved")
        pager.wait_for("IsoplethKeyHasNoData", "zone-b", "firing", {"web-15"})
        hosts.gone = set()
        pager.wait_for("IsoplethKeyHasNoData", "zone-b", "resolved", {"web-15"})
        assert_the_dashboard_draws(prometheus, key := alert["labels"]["key"])

    paged = {each["labels"].get("instance") for message in pager.received for each in message["alerts"]}
    assert paged == {"web-03", "web-15", *zone}
    ours = {"alertname": "IsoplethOutlier", "severity": "page", "team": "default", "monitor": "latency"}
    assert alert["labels"] == ours | HOSTS[3] | {"key": 'latency{instance="web-03",job="web",zone="zone-a"}'}
    numbers = re.fullmatch(r".* value is ([\d.]+), expected ([\d.]+)", alert["annotations"]["summary"])
    assert list(map(float, numbers.groups())) == pytest.approx([300, 100], abs=3)
    assert unquote(alert["annotations"]["link"]) == f"{api.url}/#monitors/latency/{key}"
    history = call(api, "GET", "/v1/monitors/latency/history?outliers=true")["items"]
    assert any(row["alert"] and "web-05" in row["key"] for row in history)


def resolved(pager):
    alerts = (each for message in pager.received for each in message["alerts"])
    return {each["labels"]["instance"] for each in alerts if each["status"] == "resolved"}


def assert_the_dashboard_draws(prometheus, key):
    """Each of its queries finds something, with the variables filled in as Grafana does."""
    values = {
        "$team": "default",
        "$monitor": "latency",
        "$field": "value",
        "${key:doublequote}": json.dumps(key),
    }
    for target in (
        target for panel in json.loads(DASHBOARD.read_text())["panels"] for target in panel["targets"]
    ):
        expression = target["expr"]
        for variable, value in values.items():
            expression = expression.replace(variable, value)
        assert prometheus.query(expression), expression


def test_what_prometheus_really_answers(make_api):
    """Its limits on points and on samples, its errors, and a series that ends without a staleness marker."""
    times, values = int(time.time()) + np.arange(-12_100, 60), fleet(8, 12_160).round(3)
    values[7, -1000:], values[2, -200:-100] = np.nan, 500
    with Prometheus("--query.max-samples=30000").holding("load", HOSTS[:8], times, values) as prometheus:
        api = make_api(worker=False, prometheus_url=prometheus.url)
        assert "parse error" in problem(api.put(PATH, json={"query": "load{"}), 422, "query_failed")["detail"]
        assert "instant Vector" in problem(api.put(PATH, json={"query": "load[5m]"}), 422)["detail"]
        queries = {
            "m": 'load{instance="web-00"}',
            "all": "load",
            "scalar": "time()",
            "none": "load + on (job) load",
        }
        for name, query in queries.items():
            put(api, name, query=query, step=1, backfill="200m")
        poll(api)
        span = {"query": "load", "start": times[-300], "end": times[-60], "step": 1}
        reply = Api(prometheus.url).ok("GET", "/api/v1/query_range", params=span).content
    for name in ("m", "all"):
        history = api.table(
            f"/v1/monitors/{name}/history", key='load{instance="web-00",job="web",zone="zone-a"}'
        )
        places = history["time"].to_numpy().astype(int) // 10**6 - times[0]
        assert (len(places) >= 12_000, set(np.diff(places))) == (True, {1})
        assert [each["value"] for each in history["values"].to_pylist()] == values[0, places].tolist()
    ended = call(api, "GET", "/v1/monitors/all/keys")["items"][7]
    last = api.table("/v1/monitors/all/history", key=ended["key"])["time"][-1].value // 10**6
    assert (ended["status"], last - times[-1001]) == ("no_data", pytest.approx(300, abs=1))
    assert call(api, "GET", "/v1/monitors/scalar/keys")["items"][0]["key"] == "{}"
    assert "duplicate series" in call(api, "GET", "/v1/monitors/none")["polling"]["error"]["detail"]
    peers = call(api, "POST", "/v1/peer-checks", data=reply)["results"]
    assert [each["metric"]["instance"] for each in peers if each["status"] == "outlier"] == ["web-02"]


def test_another_worker_takes_over_and_no_step_is_lost_or_judged_twice(production, make_api, launch, source):
    source.series = [({"host": "a"}, steady(0))]
    api = make_api(**production, worker=False, prometheus_url=source.url)
    settings = {
        **production,
        "prometheus_url": source.url,
        "lease_seconds": 1,
        "small_jobs": 0,
        "large_jobs": 0,
    }
    workers = [launch("worker", **settings, prometheus_headers=f"Worker: {n}") for n in range(2)]
    put(api, query="load", step=STEP)

    def judged(count):
        return eventually(lambda: (records := call(api, "GET", PATH)["records"]) >= count and records)

    so_far = judged(judged(1) + 8)
    (first,) = {headers["Worker"] for _, headers, _ in source.asked[1:]}
    workers[int(first)].kill()
    judged(so_far + 10)
    assert set(np.diff(api.table(f"{PATH}/history")["time"].to_numpy().astype(int))) == {200_000}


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
    sent = lately([0] * 50 + [9] + [0] * 32, step=60, host=host)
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
    monkeypatch.setattr(key_gauges, "MAX_ALERTING_SERIES", 2)
    for name, hosts in (("a", "xyz"), ("b", "x")):
        each_api.ok("PUT", f"/v1/monitors/{name}", json={"key_fields": ["host"]})
        sent = [record for host in hosts for record in lately([0] * 50 + [9], host=host)]
        each_api.ok("POST", f"/v1/monitors/{name}/checks", json=sent)
    families = text_string_to_metric_families(each_api.ok("GET", "/metrics").text)
    (alerting,) = (family for family in families if family.name == "isopleth_monitor_alerting")
    assert sorted(sample.labels["monitor"] for sample in alerting.samples) == ["a", "a", "b"]
