"""Plots over HTTP, and the calls that the explorer draws with."""

from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support.real_data import real_file

RANDOM = np.random.default_rng(1)
RECORDS = [
    {"id": f"{town}{i}", "lat": lat + RANDOM.normal(0, 0.1), "lon": lon + RANDOM.normal(0, 0.1), "town": town}
    for town, lat, lon, size in (("a", 50, 4, 60), ("b", 50, 6, 40), ("c", 40, -3, 30))
    for i in range(size)
]
PLACES = [{"fields": ["lat", "lon"], "metric": "haversine"}]


@pytest.fixture(scope="module")
def model(live):
    return live.fit(records=RECORDS, distance=PLACES, params={"min_cluster_size": 15})


def read(api, model, part, **query):
    return api.ok("GET", f"/v1/models/{model['id']}/{part}", params=query).json()


def test_plots_come_as_svg_and_png(live, model):
    path = f"/v1/models/{model['id']}/plots"
    svg, png = live.ok("GET", f"{path}/tree.svg"), live.ok("GET", f"{path}/scatter.png")
    assert (svg.headers["Content-Type"], png.headers["Content-Type"]) == ("image/svg+xml", "image/png")
    assert ElementTree.fromstring(svg.content).tag.endswith("svg")
    assert png.content.startswith(b"\x89PNG")
    assert live.ok("GET", f"{path}/scatter.png?cut=count&k=2").content != png.content


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ("plots/scater.svg", "Did you mean 'scatter'"),
        ("plots/elbow.png", "no elbow"),
        ("plots/silhouette.svg?cut=radius&eps=1e9", "two clusters"),
        ("plots/tree.svg?cut=threshold&threshold=0.5", "cannot answer"),
        ("profile", "either node or label"),
        ("members?node=0&label=0", "either node or label"),
        ("members?node=999", "nodes, counted from 0"),
        ("profile?label=3", "no cluster 3"),
    ],
)
def test_refusals_name_the_cause(live, model, part, words):
    reply = live.get(f"/v1/models/{model['id']}/{part}")
    assert reply.status_code == 422
    assert words in reply.json()["detail"]


@pytest.mark.parametrize("cut", [{}, {"eps": 5000}, {"mass": 0.5}, {"cut": "count", "k": 2}, {"cut": "auto"}])
def test_a_view_agrees_with_the_labels_and_clusters(live, model, cut):
    view, clusters = read(live, model, "view", **cut), read(live, model, "clusters", **cut)
    assert view["labels"] == live.labels(model["id"], **cut)
    assert view["cut"] == clusters["cut"]
    sizes = [*(cluster["size"] for cluster in clusters["clusters"]), clusters["noise"]]
    assert [cluster["size"] for cluster in view["clusters"]] == [size for size in sizes if size]
    assert (view["tree"]["level"] is not None) == bool({"eps", "mass"} & set(cut))


def test_places_are_drawn_by_longitude_and_latitude(live, model):
    sample = read(live, model, "sample")
    assert (sample["kind"], sample["lengths"]) == ("places", None)
    assert list(zip(sample["ids"], sample["x"], sample["y"], strict=True)) == [
        (record["id"], record["lon"], record["lat"]) for record in RECORDS
    ]


def test_a_branch_has_the_members_that_the_tree_counts(live, model):
    for node in read(live, model, "tree")["nodes"]:
        members = read(live, model, "members", node=node["id"])["items"]
        profile = read(live, model, "profile", node=node["id"])
        assert len(members) == profile["size"] == node["size"]
        assert [member["id"] for member in members[:5]] == profile["exemplars"]
        assert {RECORDS[place]["id"] for place in profile["sampled"]} == {member["id"] for member in members}


def test_members_come_in_pages(live, model):
    first = read(live, model, "members", label=1, limit=25)
    second = read(live, model, "members", label=1, limit=25, cursor=first["next"])
    assert second["next"] is None
    whole = live.table(f"/v1/models/{model['id']}/members", label=1)
    assert first["items"] + second["items"] == whole.to_pylist()


def test_a_cluster_is_described_by_columns_that_were_not_compared(live, model):
    profile = read(live, model, "profile", label=1)
    assert profile["exemplars"] == read(live, model, "clusters")["clusters"][1]["exemplars"]
    assert {"field": "town", "value": "b", "share": 1.0}.items() <= profile["description"][0].items()


def test_an_aligned_model_shows_its_own_numbers(live, model):
    later = live.fit(records=RECORDS[60:], distance=PLACES, params=model["params"], align_with=model["id"])
    assert read(live, later, "view")["labels"] == live.labels(later["id"]) == [1] * 40 + [2] * 30
    assert {member["town"] for member in read(live, later, "members", label=2)["items"]} == {"c"}


def test_records_with_no_place_are_left_out_of_the_sample(live):
    records = [{**RECORDS[0], "lat": None}, *RECORDS[1:]]
    model = live.fit(records=records, distance=PLACES, algorithm="kmedoids", params={"n_clusters": 3})
    view = read(live, model, "view")
    assert read(live, model, "sample")["ids"] == [record["id"] for record in RECORDS[1:]]
    assert (view["labels"], view["tree"], view["cuts"]) == (live.labels(model["id"])[1:], None, [])


def test_groups_are_tracks(live):
    rows = [{"k": f"k{k}", "t": t, "lat": k + t / 10, "lon": -t} for k in range(8) for t in (2, 0, 1)]
    distance = [{"fields": ["lat", "lon"], "metric": "chamfer", "ground": "haversine"}]
    model = live.fit(records=rows, group_by="k", order_by="t", distance=distance, algorithm="agglomerative")
    sample = read(live, model, "sample")
    assert (sample["kind"], sample["ids"][0], sample["lengths"]) == ("tracks", "k0", [3] * 8)
    assert (sample["x"][:3], sample["y"][:3]) == ([0, -1, -2], [0, 0.1, 0.2])
    assert {member["rows"] for member in read(live, model, "members", node=0)["items"]} == {3}
    assert read(live, model, "profile", node=1)["description"][0]["field"] in ("k", "lat")


def test_the_suggested_distance_is_the_one_that_a_fit_chooses(live):
    dataset = live.upload(RECORDS)
    suggested = live.ok("GET", f"/v1/datasets/{dataset}/distance").json()["distance"]
    assert live.fit(dataset=dataset, distance=suggested)["distance"] == live.fit(dataset=dataset)["distance"]
    assert live.get(f"/v1/datasets/{dataset}/distance?group_by=twon").status_code == 422


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"algorithm": "kmeans", "ignore": ["town", "id"]},
        {"algorithm": "outliers"},
        {"weight_field": "height"},
    ],
)
def test_a_check_shows_the_distance_that_the_fit_uses(live, settings):
    dataset = live.upload([record | {"height": len(record["id"])} for record in RECORDS])
    checked = live.ok("POST", f"/v1/datasets/{dataset}/check", json=settings).json()
    assert live.ok("GET", "/v1/models", params={"dataset": dataset}).json()["items"] == []
    automatic = live.fit(dataset=dataset, **settings)
    assert (
        live.fit(dataset=dataset, distance=checked["distance"], **settings)["distance"]
        == automatic["distance"]
    )
    assert checked["ignored_fields"] == automatic["ignored_fields"]
    refused = live.post(f"/v1/datasets/{dataset}/check", json=settings | {"ignore": ["twon"]})
    assert "Did you mean 'town'" in refused.json()["detail"]


def test_the_legend_is_paged_and_searched_by_label_name_and_word(live, model):
    live.ok("PUT", "/v1/aliases/legend", json={"model": model["id"], "cluster_names": {"1": "Östlich"}})
    alias = {"id": "@legend"}
    first = read(live, alias, "legend", limit=2)
    entries = first["items"] + read(live, alias, "legend", cursor=first["next"])["items"]
    assert (first["total"], [entry.pop("words") for entry in entries]) == (3, [["a"], ["b"], ["c"]])
    assert entries == read(live, alias, "view")["clusters"]
    for search, labels in {"2": [2], "A": [0], "öst b": [1], "öst a": []}.items():
        found = read(live, alias, "legend", search=search)
        assert ([entry["label"] for entry in found["items"]], found["total"]) == (labels, len(labels))
    assert read(live, alias, "profile", label=1)["name"] == "Östlich"
    assert read(live, model, "legend", eps=1e-9)["items"] == [
        {"label": -1, "size": len(RECORDS), "colour": -1, "words": []}
    ]


def test_a_profile_leaves_out_what_is_as_common_elsewhere(live):
    records = [record | {"side": "lr"[n % 2], "turn": n % 10} for n, record in enumerate(RECORDS)]
    model = live.fit(records=records, distance=PLACES, params={"min_cluster_size": 15})
    traits = read(live, model, "profile", label=2)["description"]
    assert {trait["field"] for trait in traits} == {"lat", "lon", "town"}


def test_another_team_sees_nothing(api):
    model = (ours := api.for_team("a")).fit(records=RECORDS)
    paths = [
        f"/v1/models/{model['id']}/{part}" for part in ("sample", "view", "members?label=0", "plots/tree.svg")
    ]
    for path in [*paths, f"/v1/datasets/{model['dataset']}/distance"]:
        assert (ours.get(path).status_code, api.for_team("b").get(path).status_code) == (200, 404)


def test_penguins_are_projected_so_that_species_stay_apart(live):
    model = live.fit(dataset=live.upload(real_file("tables/penguins.csv").read_bytes()))
    sample = read(live, model, "sample")
    species = live.table(f"/v1/datasets/{model['dataset']}/records")["species"].to_numpy()[sample["ids"]]
    places = np.array(sample["x"]) + 1j * np.array(sample["y"])
    nearest = np.abs(places - places[:, None]).argsort()[:, 1]
    assert np.mean(species[nearest] == species) > 0.9
