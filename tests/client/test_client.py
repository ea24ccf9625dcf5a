"""The Python client against a real service."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from isopleth import Client, ServiceError
from tests.support.dedup import with_branches
from tests.support.lookalikes import unlike_sources

LABELS = [0] * 40 + [1] * 20


def test_a_frame_is_fitted_cut_and_predicted(client, two_blobs):
    model = client.fit(two_blobs, min_cluster_size=15)
    labels = model.labels()
    assert (labels["id"].tolist(), labels["label"].tolist()) == (two_blobs.index.tolist(), LABELS)
    assert set(model.labels(cut="radius", eps=100)["label"]) == {0}
    clusters = model.clusters()
    assert (clusters["size"].tolist(), clusters.attrs["noise"]) == ([40, 20], 0)
    assert model.tree()["size"].max() == 60
    assert model.predict(two_blobs.tail(2))["label"].to_dict() == {"p58": 1, "p59": 1}
    assert model.explain("p0", "p59")["distance"] == pytest.approx(
        np.hypot(*two_blobs.iloc[0] - two_blobs.iloc[59])
    )
    outliers = model.outliers()
    assert outliers["score"].is_monotonic_decreasing
    assert isinstance(outliers["reasons"].iloc[0], list)
    assert client.model(model.id)["summary"]["clusters"] == 2


def test_clusters_are_renamed_unless_the_alias_was_switched_meanwhile(client, two_blobs):
    model = client.fit(two_blobs, "agglomerative", n_clusters=2)
    alias = client.put_alias("renamed", model, cut={"k": 3}, cluster_names={0: "west", 1: "east"})
    assert alias.rename_clusters({np.int64(1): None, 2: "north"}).cluster_names == {0: "west", 2: "north"}
    client.put_alias("renamed", model, cut={"k": 2}, cluster_names={})
    with pytest.raises(ServiceError) as refusal:
        alias.rename_clusters({0: "south"})
    assert (refusal.value.code, alias.refresh().cluster_names) == ("alias_changed", {})


def test_every_kind_of_data_gives_the_same_labels(client, two_blobs, tmp_path):
    two_blobs.to_csv(path := tmp_path / "blobs.csv.gz")
    matrix = two_blobs.to_numpy()
    kinds = [
        path,
        str(path),
        matrix,
        matrix.astype(np.float32),
        matrix.tolist(),
        two_blobs.to_dict("records"),
    ]
    for data in (*kinds, pa.table(two_blobs), pd.DataFrame(matrix), client.upload(two_blobs)):
        model = client.fit(data, "dbscan", eps=2, distance="euclidean")
        assert model.labels()["label"].tolist() == LABELS
        assert model.predict(matrix[-1])["label"].tolist() == [1]


def test_a_frame_comes_back_as_it_went(client):
    frame = pd.DataFrame(
        {
            "long": pd.array([2**60 + 1, None]),
            "zip": ["02134", 10001],
            "seen": pd.to_datetime(["2024-01-31", None], utc=True),
            "kind": pd.Categorical(["NA", "b"]),
            "bag": [{"a": 1}, {"b": 2.5}],
            "v": [np.array([1.0, 2.0]), np.array([3.0, 4.0])],
        }
    )
    back = client.upload(frame, types={"kind": "text"}).records()
    assert back["long"].equals(frame["long"])
    assert back["seen"].tolist() == frame["seen"].tolist()
    assert back[["zip", "kind", "bag"]].to_numpy().tolist() == [
        ["02134", "NA", {"a": 1}],
        ["10001", "b", {"b": 2.5}],
    ]
    assert np.stack(back["v"]).tolist() == [[1, 2], [3, 4]]


def test_errors_carry_the_code_and_leave_nothing_behind(client, two_blobs):
    before = len(client.datasets())
    with pytest.raises(ServiceError, match="min_samples") as caught:
        client.fit(two_blobs, min_sample=3)
    assert (caught.value.status, caught.value.code) == (422, "unknown_parameter")
    model = client.fit(two_blobs)
    assert model.id in [each.id for each in client.models()]
    model.delete()
    assert len(client.datasets()) == before
    with pytest.raises(ServiceError) as caught:
        model.refresh()
    assert caught.value.status == 404


def test_the_environment_gives_the_address(live, monkeypatch, two_blobs):
    monkeypatch.setenv("ISOPLETH_URL", live.url)
    assert Client().upload(two_blobs)["rows"] == 60


def test_the_client_needs_no_web_stack():
    heavy = {"flask", "sqlalchemy", "celery", "marshmallow", "sklearn"}
    program = f"import isopleth, sys; isopleth.Client(); print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_feed(client):
    people = pd.DataFrame(
        {
            "id": ["a/1", "b", "c"],
            "name": ["Ada Lovelace", "Charles Babbage", "Ada Lovelace"],
            "email": ["ada@example.org", "cb@example.com", "ada@example.org"],
        }
    )
    feed = client.put_feed("people")
    ada, charles, again = feed.add(people)["entity"]
    assert ada == again != charles
    assert feed.match(people[:1].assign(id="d"))["entity"].tolist() == [ada]
    assert len(feed.entity(ada)["members"]) == 2
    cursor = feed.changes().attrs["cursor"]
    feed.decide("a/1", "c", same=False)
    assert feed.rebuild()["status"] == "succeeded"
    assert feed.records()["entity"].nunique() == 3
    assert feed.review()["probability"].max() < 0.5
    feed.remove("a/1")
    assert feed.changes(cursor)["type"].tolist() == ["split", "deleted"]
    client.feed("people").delete()
    assert "people" not in [each["name"] for each in client.feeds()]


def test_a_monitor(client):
    times = pd.date_range("2024-01-01", periods=301, freq="min", tz="UTC")
    readings = pd.DataFrame({"time": times, "load": np.random.default_rng(0).normal(50, 1, 301)})
    readings.loc[300, "load"] = 500
    monitor = client.put_monitor("load", time_field="time")
    assert monitor.check(readings[:300])["status"].iloc[-1] == "normal"
    assert monitor.check(readings[300:], learn=False)["status"].to_dict() == {300: "outlier"}
    assert len(monitor.history()) == 300
    some = monitor.history(start=readings["time"][100], end=readings["time"][109])
    assert [band["load"] > 0 for band in some["upper"]] == [True] * 10
    assert monitor.check(readings.iloc[300].to_dict())["status"].tolist() == ["outlier"]
    assert client.monitor("load").history()["values"].iloc[-1] == {"load": 500}
    assert [episode["reasons"][0]["value"] for episode in monitor.episodes()] == [500]
    assert (len(monitor.keys(order="trouble")), monitor.keys("absent"), monitor.keys(only="no_data")) == (
        1,
        [],
        [],
    )
    with pytest.raises(TypeError, match="does not read files"):
        monitor.backtest("past.csv")
    monitor.delete()
    assert "load" not in [each["name"] for each in client.monitors()]


def test_a_peer_check(client):
    levels = np.random.default_rng(0).normal(50, 1, (8, 60))
    levels[3] += 40
    series = [
        {
            "metric": {"host": f"h{host}"},
            "values": [[60 * step, str(value)] for step, value in enumerate(row)],
        }
        for host, row in enumerate(levels)
    ]
    verdicts = client.peer_check({"status": "success", "data": {"resultType": "matrix", "result": series}})
    assert verdicts.query("status == 'outlier'")["metric"].tolist() == [{"host": "h3"}]
    assert "band" in verdicts.attrs


def test_columns_files_iterators_and_rows_are_records(client, two_blobs):
    text = two_blobs.to_csv(index=False)
    forms = [
        two_blobs.to_dict("list"),
        iter(two_blobs.to_dict("records")),
        io.StringIO(text),
        io.BytesIO(text.encode()),
    ]
    assert [client.upload(form)["rows"] for form in forms] == [60] * 4
    model = client.fit(
        two_blobs.rename(columns={"x": "Unit Price"}),
        distance=[{"fields": ["unit_price"], "metric": "euclidean"}],
    )
    row = two_blobs.rename(columns={"x": "Unit Price"}).iloc[-1]
    assert model.predict(row)["label"].tolist() == model.labels()["label"].tolist()[-1:]


def test_bins_and_periods_go_as_they_are_shown(client):
    frame = pd.DataFrame(
        {"bin": pd.cut([1, 9], [0, 5]), "quarter": pd.period_range("2024", periods=2, freq="Q")}
    )
    stored = client.upload(frame).records()
    assert stored.iloc[0].tolist() == ["(0, 5]", "2024Q1"]
    assert stored["bin"].isna().tolist() == [False, True]


INDEXES = {
    "shuffled": pd.Index(np.random.default_rng(0).permutation(60)),
    "filtered": pd.RangeIndex(0, 120, 2),
    "named id": pd.RangeIndex(60, 0, -1, name="id"),
    "text": pd.Index([f"r{row}" for row in range(60)]),
    "times": pd.date_range("2024-01-01", periods=60, tz="Asia/Tokyo")[::-1],
    "levels": pd.MultiIndex.from_product([range(30), ["b", "a"]], names=[None, "side"]),
    "repeated": pd.Index([1, 0] * 30),
}


@pytest.mark.parametrize("index", INDEXES)
def test_every_reply_with_a_row_for_each_record_keeps_the_index(client, two_blobs, index):
    frame = two_blobs.set_axis(INDEXES[index])
    frame.iloc[5] = 300
    dataset = client.upload(frame)
    model = client.fit(dataset, "kmeans", n_clusters=3, distance="euclidean")
    for reply in (model.labels(), model.memberships(), model.predict(frame)):
        assert frame.assign(label=reply["label"])["label"].tolist() == [0] * 5 + [2] + LABELS[6:]
    assert frame.assign(back=dataset.records()["x"])["back"].equals(frame["x"])
    assert model.outliers().index[0] == frame.index[5]
    assert len(model.labels().groupby("id")) == 60
    # A series with an index of text is a frame's row.
    column = frame[["x"]] if index == "text" else frame["x"]
    assert client.fit(frame["x"]).predict(column).index.equals(frame.index)


def test_groups_do_not_take_the_index_of_rows(client):
    frame = pd.DataFrame({"shop": list("abcdef"), "x": [1.0, 2, 3, 11, 12, 13]}, index=range(6, 0, -1))
    assert client.fit(frame, group_by="shop").labels().index.tolist() == list(range(6))


def test_a_fit_takes_the_options_for_a_file(client, tmp_path):
    (path := tmp_path / "names.csv").write_bytes("Иван,1\nОльга,2\n".encode("cp1251"))
    with path.open(encoding="cp1251") as decoded:
        for source in (path, decoded):
            model = client.fit(source, "dedup", header=False, charset="cp1251")
            assert model.upload.records()["x0"].tolist() == ["Иван", "Ольга"]


def test_two_frames_are_linked_and_nothing_stays(client):
    frame = unlike_sources(40)[0].to_pandas()
    crm, shop = (part.drop(columns="source").dropna(axis=1) for _, part in frame.groupby("source"))
    crm, shop = crm.assign(id=[f"c{row}" for row in range(40)]), shop.assign(id=range(100, 140))[1:]
    stored = {each.id for each in client.datasets()}
    found = client.link(crm, shop).set_index(["source", "id"])["match"]
    assert found["a"].to_dict() == {"c0": None} | {f"c{row}": 100 + row for row in range(1, 40)}
    assert found["b"][139] == "c39"
    assert {each.id for each in client.datasets()} <= stored


def test_linked_frames_keep_their_own_id_columns_or_indexes(client):
    a = pd.DataFrame({"no": [7, 8], "name": ["Ana Pérez", "Tom Okafor"], "note": ["x", "y"]})
    b = pd.DataFrame({"name": ["Lena Fischer", "Mei Tanaka", "Tom Okafor"]})
    found = client.link(a, b[::-1], id_field=("no", None), within=True, ignore=["note"])
    assert found.dropna()[["id", "match"]].to_numpy().tolist() == [[8, 2], [2, 8]]
    assert client.link(a.set_index("no"), b)["id"].tolist() == [7, 8, 0, 1, 2]


def test_a_feed_is_steered_with_frames(client):
    records, truth = with_branches(100)
    feed = client.put_feed("steered")
    feed.add(records.to_pandas().rename_axis("id"))
    asked = feed.review(5)
    asked["same"] = truth[asked["a"]] == truth[asked["b"]]
    assert len(feed.decide_many(asked)) == len(feed.decisions()) == 5
    scores = feed.evaluate(asked[["a", "b", "same"]])
    assert (scores["decided"], len(scores["mistakes"])) == (5, 0)
    model = client.fit(records, "dedup", decisions=asked)
    assert sorted(map(list, model.entities()["members"])) == sorted(map(list, feed.entities()["members"]))
    feed.undecide(*asked.loc[0, ["a", "b"]])
    assert len(feed.decisions()) == 4
    with pytest.raises(ServiceError, match="already been decided"):
        feed.decide(*asked.loc[1, ["a", "b"]], same=True, replace=False)
    assert 0 in [
        member["id"] for each in feed.search(records["name"][0].as_py()) for member in each["members"]
    ]
    assert feed.change(threshold=0.9)["threshold"] == 0.9
    assert feed.record(0)["record"]["name"] == records["name"][0].as_py()


def test_what_is_renamed_is_found_by_its_new_name(client, two_blobs):
    dataset = client.upload(two_blobs).rename("Renamed by the client")
    model = client.fit(dataset).rename("Renamed by the client")
    assert model["name"] == dataset["name"] == "Renamed by the client"
    assert [each.id for each in client.datasets(search="by the client")] == [dataset.id]
    assert [each.id for each in client.models(search="by the client")] == [model.id]
