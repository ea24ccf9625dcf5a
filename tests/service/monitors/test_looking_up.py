"""Searching keys, and one key's episodes and charts."""

import numpy as np
import pandas as pd

from tests.service.monitors.test_monitors import PATH, call, check, noise, put
from tests.service.monitors.test_series import reply_of
from tests.support.calls import problem
from tests.support.series import START, STEP, lately, records


def get(api, part, **query):
    return call(api, "GET", f"{PATH}/{part}", params=query)


def paged(api, part, **query):
    page, items = {"next": ""}, []
    while page["next"] is not None:
        items += (page := get(api, part, **query, cursor=page["next"] or None))["items"]
    return items


def test_series_are_searched_by_their_labels(each_api):
    series = [
        {"host": "web-1", "zone": "eu-1"},
        {"host": "web-10", "zone": "eu-10"},
        {"host": "eu-1", "zone": "Süd"},
        {"host": 'a "b", 5%_\\\0', "subzone": "eu-1"},
        {"host": "x" * 300, "zone": "far"},
    ]
    put(each_api)
    check(each_api, reply_of(*series))
    for search, expected in {
        "WEB": [0, 1],
        "eu-1": [0, 1, 2, 3],
        "zone=eu-1": [0, 1],
        'zone="eu-1"': [0],
        'zone="eu-': [0, 1],
        "subzone=": [3],
        "web zone=eu-10": [1],
        '{host="web-1",zone="eu-1"}': [0],
        "zone=sÜD": [2],
        "ü" * 1000: [],
        r'host="a \"b\", 5%_\\\u0000"': [3],
        "%": [3],
        "w_b": [],
        "\0": [3],
        "zone=far": [4],
        " ": [0, 1, 2, 3, 4],
    }.items():
        found = [item["labels"]["host"] for item in get(each_api, "keys", search=search)["items"]]
        assert sorted(found) == sorted(series[at]["host"][:256] for at in expected), search
    problem(each_api.get(f"{PATH}/keys", params={"search": "a " * 33}), 422)


def test_key_fields_are_searched_as_labels_and_monitors_by_name(each_api):
    put(each_api, key_fields=["host", "the path"])
    pairs = [("web", "/a/b"), ("a", "web"), ("web-2", "x=5%")]
    check(each_api, [{"host": host, "the path": path, "value": 1} for host, path in pairs])
    for search, expected in {
        "web": [0, 1, 2],
        "host=web": [0, 2],
        'host="web"': [0],
        '"the path"="web"': [1],
        '"the path"=/a/': [0],
        "/a/b": [0],
        "a/web": [1],
        "x=5%": [2],
    }.items():
        found = {tuple(item["labels"].values()) for item in get(each_api, "keys", search=search)["items"]}
        assert found == {pairs[at] for at in expected}, search
    put(each_api, "Load_1")
    for search, expected in {"lOAD": ["Load_1"], "_": ["Load_1"], "%": []}.items():
        found = call(each_api, "GET", "/v1/monitors", params={"search": search})["items"]
        assert [monitor["name"] for monitor in found] == expected


def test_keys_in_trouble_come_first_and_a_filter_changes_no_status(each_api):
    put(each_api, key_fields=["host"])
    calm = 50 + noise(100)
    sent = [*lately(calm, host="a"), *lately(calm, host="b"), *lately([*calm, 500], host="z")]
    check(each_api, sent + lately(calm, host="y")[:50])
    keys = paged(each_api, "keys", order="trouble", limit=1)
    assert [(key["key"], key["alerting"]) for key in keys] == [("z", True), *((key, False) for key in "yab")]
    assert pd.Timestamp(keys[0]["time"]).timestamp() == sent[-1]["time"]
    assert get(each_api, "keys", only="alerting")["items"] == keys[:1]
    # It is silent only beside the others.
    for query in ({"only": "no_data"}, {"key": "y"}, {"search": "y"}):
        assert [(key["key"], key["status"]) for key in get(each_api, "keys", **query)["items"]] == [
            ("y", "no_data")
        ]
    assert call(each_api, "GET", PATH)["no_data"] == 1


def test_episodes_agree_with_the_verdicts(each_api):
    put(each_api, min_duration=2 * STEP)
    values = 50 + noise(900)
    values[300:306] += 100
    values[600] += 300
    values[890:] += 500
    verdicts = check(each_api, records(values))
    episodes = paged(each_api, "episodes", limit=2)
    times = [verdict["time"] for verdict in verdicts]
    assert [(each["alerted"], each["start"], each["time"], each["ending"]) for each in episodes] == [
        (True, times[890], times[892], None),
        (False, times[600], times[600], "recovered"),
        (True, times[300], times[302], "recovered"),
    ]
    assert [each["end"] for each in episodes] == [None, times[600], times[305]]
    for name in ("episode", "reasons", "expected", "upper", "p_value"):
        assert episodes[0][name] == verdicts[892][name]
    for part in ("episodes", "charts"):
        assert "'absent'" in problem(each_api.get(f"{PATH}/{part}?key=absent"), 404)["detail"]


def test_a_chart_has_the_verdicts_of_its_period_and_keeps_a_spike_when_thinned(each_api):
    put(each_api)
    values = 50 + noise(5000)
    values[[1000, 4200]] = 500, 900
    sent = records(values)
    verdicts = check(each_api, sent[:4000] + sent[4100:] + sent[4050:4051])
    whole = get(each_api, "charts", last="all")
    (chart,), at = whole["items"], lambda place: 1000 * (START + STEP * place)
    assert (whole["records"], len(chart["time"]) < 1300, chart["time"]) == (4901, True, sorted(chart["time"]))
    assert [chart["value"][place] for place in chart["outliers"]] == [500, 900]
    assert [chart["time"][place] for place in chart["gaps"]] == [at(4050), at(4100)]
    assert [start for start, _ in whole["episodes"]] == [at(4200), at(1000)]

    some = get(each_api, "charts", start=verdicts[990]["time"], end=verdicts[1010]["time"])
    for name in ("expected", "lower", "upper"):
        assert some["items"][0][name] == [verdict[name]["value"] for verdict in verdicts[990:1011]]
    assert get(each_api, "charts", last="1h")["records"] == 13
    assert get(each_api, "charts")["start"] == at(4200) - (at(4999) - at(4200)) / 4
    assert get(each_api, "charts", end="2001-01-01")["items"][0]["time"] == []
    for query in ({"last": "soon"}, {"last": "1h", "start": START}, {"start": START + 9, "end": START}):
        problem(each_api.get(f"{PATH}/charts", params=query), 422)


def test_charts_put_the_blamed_field_first_and_give_a_counter_as_its_rate(api):
    put(api, fields=["sent_total", "queue"], distance=[{"fields": ["size"], "metric": "euclidean"}])
    queue = np.append(50 + noise(199), 500)
    check(
        api,
        [
            {"time": START + 60 * at, "sent_total": 600 * at, "queue": x, "size": 7}
            for at, x in enumerate(queue)
        ],
    )
    blamed, counter, compared = paged(api, "charts", limit=2)
    assert (blamed["field"], blamed["outliers"], counter["outliers"]) == ("queue", [199], [])
    assert (counter["is_rate"], set(counter["value"])) == (True, {10})
    assert (set(compared["value"]), set(compared["upper"])) == ({7}, {None})


def test_a_monitor_of_texts_has_episodes_and_no_charts(api):
    put(api, text_fields=["path"])
    check(api, [{"time": START + 60 * at, "path": "/new" if at == 400 else "/"} for at in range(401)])
    assert [episode["reasons"][0]["value"] for episode in get(api, "episodes")["items"]] == ["/new"]
    assert get(api, "charts")["items"] == []


def test_the_first_and_last_years_can_be_listed_and_drawn(api):
    put(api, key_fields=["host"], time_field="time")
    times = {"a": "0001-01-01T00:00:00Z", "z": "9999-12-31T23:59:59.999999Z"}
    check(api, [{"time": time, "host": host, "value": 1} for host, time in times.items()])
    assert [key["time"][:4] for key in get(api, "keys")["items"]] == ["0001", "9999"]
    assert [get(api, "charts", key=host)["items"][0]["value"] for host in times] == [[1], [1]]
