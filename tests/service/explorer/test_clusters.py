"""The Clusters view, used as a person would."""

import io
import re
import subprocess

import numpy as np
import pandas as pd
from matplotlib.image import imread
from playwright.sync_api import expect

from isopleth.algorithms.plots.scene import PALETTE
from tests.support.browser import MARKUP, PHONE, button, choose_file, failing, fits_the_width, late, link
from tests.support.servers import eventually
from tests.support.service import environment, running_service

RANDOM = np.random.default_rng(0)
BLOBS = pd.DataFrame(
    np.concatenate(
        [RANDOM.normal(at, 0.3, (n, 2)) for at, n in (((0, 0), 150), ((4, 0), 100), ((0, 12), 50))]
    ),
    columns=["x", "y"],
)
PLANE = [{"fields": ["x", "y"], "metric": "euclidean"}]


def fit(page):
    """Presses Fit, and waits for the new model. Gives what was sent, and the model's id."""
    with page.expect_response(lambda reply: reply.url.endswith("/v1/models")) as reply:
        button(page, "Fit").click()
    model = reply.value.headers["location"].rpartition("/")[2]
    page.wait_for_url(f"**/#clusters/{model}")
    expect(page.locator("#summary")).not_to_be_empty()
    return reply.value.request.post_data_json, model


def blobs_model(api, **settings):
    return api.fit(records=BLOBS.to_dict("records"), **{"params": {"min_cluster_size": 20}, **settings})["id"]


def pixels_of(page, chart):
    """For each colour of the clusters that a chart shows, where it is."""
    picture = (imread(io.BytesIO(page.locator(chart).screenshot()))[..., :3] * 255).round().astype(int)
    codes = picture @ [1 << 16, 1 << 8, 1]
    found = {colour: np.argwhere(codes == int(colour[1:], 16)) for colour in PALETTE[:-1]}
    return {colour: places for colour, places in found.items() if len(places) > 20}


def expect_count(page, count):
    expect(page.locator("#summary")).to_have_text(re.compile(f"^{count} cluster"))


def expect_drawn(page, count):
    expect_count(page, count)

    def charts_match():
        in_tree = pixels_of(page, "#tree").keys()
        return len(in_tree) == count and in_tree == pixels_of(page, "#points").keys()

    eventually(charts_match, 60, f"{count} colours in both charts")


def cut_by(page, kind):
    page.get_by_label("Cut", exact=True).select_option(kind)


def answer(page, accept, **texts):
    """Fills in the dialog that has this button, and presses it."""
    form = page.locator("dialog[open]", has=button(page, accept))
    for label, text in texts.items():
        form.get_by_label(label, exact=True).fill(text)
    button(form, accept).click()


def test_from_a_file_through_an_edited_distance_to_labels(page, live):
    page.goto(live.url)
    choose_file(page, BLOBS.assign(remark="the red one").to_csv(index=False))
    page.locator(".term summary").click()
    term = page.locator(".term[open]")
    term.get_by_label("Metric").select_option("manhattan")
    term.get_by_label("scale").fill("2.5")
    button(page, "Add a term").click()
    term.get_by_label("Add a field").select_option("remark")
    term.get_by_label("Metric").select_option("jaccard")
    term.get_by_label("stop_words").fill("english")
    page.get_by_label("min_cluster_size").fill("many")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("min_cluster_size must be")
    page.get_by_label("min_cluster_size").fill("20")
    sent, _ = fit(page)
    first, second = sent["distance"]
    assert (first["metric"], first["scale"], second["stop_words"]) == ("manhattan", 2.5, "english")
    assert sent["params"] == {"min_cluster_size": 20}
    expect_drawn(page, 3)
    expect(page.get_by_role("alert")).to_be_hidden()

    cut_by(page, "count")
    page.get_by_label("Count").fill("200")
    page.keyboard.press("Enter")
    expect(link(page, "Show the cut as fitted")).to_be_visible()
    expect(page.locator("#tree")).to_be_hidden()
    page.get_by_label("Count").fill("2")
    page.keyboard.press("Enter")
    expect_drawn(page, 2)
    with page.expect_download() as download:
        button(page, "Download labels").click()
    assert pd.read_csv(download.value.path()).label.tolist() == [0] * 250 + [1] * 50
    button(page, "Copy curl").click()
    expect(page.locator("dialog")).to_contain_text("on the clipboard")
    call = page.evaluate("navigator.clipboard.readText()")
    fetched = subprocess.check_output(["sh", "-c", f"{call} --noproxy '*'"])
    assert fetched == download.value.path().read_bytes()
    button(page, "Close").click()

    choose_file(page, "1,2\n3,4\n")
    expect(page.get_by_role("alert")).to_contain_text("header")
    expect(button(page, "Fit")).to_be_hidden()


def test_the_address_holds_the_cut_and_the_choice(page, live):
    page.goto(f"{live.url}/#clusters/{blobs_model(live)}")
    expect_drawn(page, 3)
    top, left = np.median(pixels_of(page, "#tree")[PALETTE[2]], axis=0)
    page.locator("#tree").click(position={"x": left, "y": top})
    title = page.locator("#details h2")
    expect(title).to_have_text(re.compile(r"Branch \d+: 50 records"))
    members = page.locator(".members td:first-child")
    expect(members).to_have_count(50)
    assert sorted(map(int, members.all_inner_texts())) == list(range(250, 300))
    eventually(lambda: list(pixels_of(page, "#points")) == [PALETTE[2]], 60, "the other records to fade")
    for key, size in (("ArrowLeft", 250), ("ArrowUp", 150), ("ArrowRight", 100), ("ArrowDown", 250)):
        page.keyboard.press(key)
        expect(title).to_contain_text(f": {size} records")
    branch = title.inner_text()

    methods = set()
    page.on("request", lambda call: methods.add(call.method))
    box = page.locator("#tree").bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + box["height"] - 15, steps=5)
    expect_drawn(page, 1)
    page.mouse.up()
    page.go_back()
    expect(title).to_have_text(branch)

    page.get_by_label("Least size").press("End")
    expect_drawn(page, 2)
    link(page, "Cluster 1").click()
    page.reload()
    expect_count(page, 2)
    expect(title).to_have_text("Cluster 1: 100 records")
    expect(page.locator(".toolbar output").last).to_have_text("75")
    assert methods == {"GET"}


def test_the_distance_and_settings_that_are_shown_are_those_that_are_sent(page, live):
    frame = BLOBS.assign(kind=["a"] * 150 + ["b"] * 150, visits=3, junk=RANDOM.normal(size=300))
    frame.loc[0, ["x", "visits"]] = 99, 100
    page.goto(f"{live.url}/#clusters/datasets/{live.upload(frame.to_csv(index=False).encode())}")
    terms = page.locator(".terms:not(.stale) summary")
    page.get_by_label("Ignore a field").select_option("junk")
    page.get_by_text("More settings").click()
    page.get_by_label("weight_field").select_option("visits")
    shown = {}
    for algorithm in ("hdbscan", "kmeans"):
        with late(page, "/check", "POST") as asked:
            page.get_by_label("Algorithm").select_option("kmedoids")
            asked()
            page.get_by_label("Algorithm").select_option(algorithm)
        expect(terms.first).to_be_visible()
        shown[algorithm] = terms.all_inner_texts()
        sent, model = fit(page)
        used = live.ok("GET", f"/v1/models/{model}").json()["distance"]
        assert shown[algorithm] == [f"{term['metric']} {', '.join(term['fields'])}" for term in used]
        assert (sent["ignore"], sent["weight_field"]) == (["junk"], "visits")
    assert shown["hdbscan"] != shown["kmeans"]

    # The one remote record has 100 of the 997 visits.
    weighted = live.fit(
        dataset=sent["dataset"],
        distance=PLANE,
        weight_field="visits",
        algorithm="dbscan",
        params={"eps": 2, "min_samples": 110},
    )
    page.goto(f"{live.url}/#clusters/{weighted['id']}")
    expect(page.locator("#summary")).to_have_text("3 clusters, 10% noise")

    reduced = blobs_model(live, algorithm="kmeans", params={"n_clusters": 2}, reduce={"dimensions": 1})
    page.goto(f"{live.url}/#clusters/{reduced}")
    page.get_by_text("More settings: reduce").click()
    expect(page.get_by_label("dimensions", exact=True)).to_have_value("1")
    sent, again = fit(page)
    assert (sent["reduce"]["dimensions"], live.labels(again)) == (1, live.labels(reduced))
    expect(page.locator("#tree")).to_be_hidden()


def test_each_kind_of_cut_is_the_api_s_own_whatever_came_before(page, live):
    model = blobs_model(live, algorithm="agglomerative", params={})
    page.goto(f"{live.url}/#clusters/{model}")
    for kind in ("eom", "radius", "leaf", "count", "eom", "auto", ""):
        cut_by(page, kind)
        if kind not in ("radius", "count"):
            view = live.ok("GET", f"/v1/models/{model}/view", params={"cut": kind or None}).json()
            expect(page.locator(".charts")).to_have_attribute("aria-busy", "false")
            expect_count(page, view["summary"]["clusters"])
            expect(page.locator(".toolbar output").last).to_have_text(str(view["tree"]["min_cluster_size"]))
            assert view["summary"]["clusters"] < 20


def test_late_and_failed_replies_never_show_under_another_name(page, live):
    first, second = blobs_model(live, name="first"), blobs_model(live, name="second", distance="cosine")
    page.goto(f"{live.url}/#clusters/{first}")
    with late(page, "profile.*label=0") as asked:
        link(page, "Cluster 0").click()
        asked()
        link(page, "Cluster 2").click()
        expect(page.locator("#details h2")).to_have_text("Cluster 2: 50 records")
    assert page.locator("#details h2").inner_text() == "Cluster 2: 50 records"
    with late(page, f"{second}/view") as asked:
        page.goto(f"{live.url}/#clusters/{second}?cut=count&k=2")
        asked()
        expect(page.locator(".heading")).to_have_text("second")
        expect(page.locator("#tree")).to_be_hidden()
        page.go_back()
        expect(page.locator(".heading")).to_have_text("first3 clusters, 0% noise")
    assert page.locator("#summary").inner_text() == "3 clusters, 0% noise"
    with failing(page, "/view", status=503):
        page.get_by_label("Least size").press("End")
        expect(page.get_by_role("alert")).to_contain_text("Trying again")
        expect(button(page, "Publish")).to_be_disabled()
    expect_count(page, 2)


def test_a_fit_outlasts_a_lost_reply_and_going_offline_and_can_be_cancelled(page, live):
    walks = pd.DataFrame({"walk": RANDOM.normal(size=(1500, 600)).round(2).tolist()})
    slow = {"dataset": live.upload(walks.to_json(orient="records").encode()), "distance": "dtw"}
    job = live.ok("POST", "/v1/models", json=slow | {"name": "slow walks"}).json()["id"]
    page.goto(live.url)
    link(page, "slow walks").click()
    button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_contain_text("cancelled")
    assert live.ok("GET", f"/v1/models/{job}").json()["status"] == "cancelled"

    dataset = live.upload(BLOBS.to_dict("records"))
    page.goto(f"{live.url}/#clusters/datasets/{dataset}")
    expect(page.locator(".preview")).to_be_visible()
    page.route("**/v1/models", lambda call: (call.fetch(), call.abort()), times=1)
    button(page, "Fit").click()
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    # The first that the page reads of the model is that it is running, and then the network goes.
    running = {"status": "running", "progress": 0.5}
    page.route(re.compile(r"/v1/models/\w+$"), lambda call: call.fulfill(json=call.fetch().json() | running))
    button(page, "Fit").click()
    expect(page.get_by_role("status").first).to_have_text("Fitting")
    page.context.set_offline(True)
    page.unroute_all(behavior="wait")
    expect(page.get_by_role("alert").first).to_contain_text("Trying again")
    page.context.set_offline(False)
    expect_count(page, 3)
    assert len(live.ok("GET", "/v1/models", params={"dataset": dataset}).json()["items"]) == 1


def test_every_model_is_reached_found_renamed_and_deleted(page, live):
    dataset = live.upload(BLOBS[::10].to_dict("records"), name="crowded")
    models = [live.fit(dataset=dataset, name=f"crowd {n:02}", algorithm="dbscan")["id"] for n in range(23)]
    page.goto(f"{live.url}/#clusters/datasets/{dataset}")
    rows = page.get_by_role("region", name="Models").get_by_role("listitem")
    expect(rows).to_have_count(20)
    button(page, "Show more").click()
    expect(rows).to_have_count(23)
    button(page, "Delete").first.click()
    answer(page, "Delete")
    expect(page.locator("#problem")).to_contain_text("Delete the models that use this dataset first")

    link(page, "All models and datasets").click()
    page.get_by_label("Search by name").fill("CROWD 00")
    expect(rows).to_have_count(1)
    button(rows, "Rename").click()
    answer(page, "Save", Name=f"crowd 00 {MARKUP}")
    page.set_viewport_size(PHONE)
    link(page, MARKUP).click()
    expect(page.locator("#summary")).not_to_be_empty()
    button(page, "Delete").click()
    answer(page, "Cancel")
    assert live.get(f"/v1/models/{models[0]}").json()["name"] == f"crowd 00 {MARKUP}"
    button(page, "Delete").click()
    answer(page, "Delete")
    expect(rows.first).to_be_visible()
    assert fits_the_width(page)
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text(models[0])

    unused = live.upload(b"x\n1\n", name="unused")
    page.goto(f"{live.url}/#clusters/datasets/{unused}")
    button(page, "Rename").click()
    answer(page, "Save", Name="still unused")
    expect(page.locator(".preview h2")).to_have_text("still unused")
    button(page, "Delete").click()
    answer(page, "Delete")
    page.wait_for_url("**/#clusters")
    assert live.get(f"/v1/datasets/{unused}").status_code == 404

    people = live.fit(records=[{"name": f"Ann Lee {n // 2}"} for n in range(20)], algorithm="dedup")["id"]
    page.goto(f"{live.url}/#clusters/{people}")
    page.wait_for_url(re.compile(f"#duplicates/models/{people}"))


def test_every_topic_is_reached_found_by_its_words_and_described_on_a_phone(page, live):
    records = [
        {"id": f"{MARKUP}{topic}-{n}", "text": f"about topic{topic}x and thing{topic}x", MARKUP: "ab"[n % 2]}
        for topic in range(130)
        for n in range(4)
    ]
    distance = [{"fields": ["text"], "metric": "jaccard"}]
    model = live.fit(
        records=records, distance=distance, algorithm="dbscan", params={"eps": 0.1, "min_samples": 2}
    )
    page.set_viewport_size(PHONE)
    page.goto(f"{live.url}/#clusters/{model['id']}")
    topics = page.locator("#legend a")
    expect(page.locator("#legend")).to_contain_text("100 of 130")
    button(page, "Show more").click()
    expect(topics).to_have_count(130)
    page.get_by_label("Search clusters").fill("Topic129")
    expect(topics.locator(".words")).to_have_text(["thing129x, topic129x"])
    topics.click()
    page.reload()
    traits = page.locator(".traits tbody td")
    expect(traits).to_have_text(["text", "thing129x; also topic129x", "100%", "0%"])
    expect(traits.first).to_be_in_viewport()
    expect(page.locator("#details")).to_contain_text(f"Exemplars: {MARKUP}129-")
    expect(page.locator(".members th")).to_contain_text([MARKUP])
    assert fits_the_width(page)


def test_clusters_are_named_and_published_and_the_alias_is_switched(page, live):
    def published():
        alias = live.ok("GET", "/v1/aliases/blobs").json()
        return alias["model"], alias["cut"].get("k"), alias["cluster_names"]

    def name(label, text, **more):
        page.locator("#legend a").nth(label).click()
        expect(page.locator("#details h2")).to_contain_text(f"Cluster {label}")
        button(page, "Name").click()
        answer(page, "Save", Name=text, **more)

    first, names = blobs_model(live), page.locator("#legend a b")
    page.goto(f"{live.url}/#clusters/{first}?cut=count&k=2")
    name(1, MARKUP, Alias="blobs")
    expect(names).to_have_text(["Cluster 0", MARKUP])
    name(0, "south")
    expect(page.locator("#details h2")).to_have_text("south (Cluster 0): 250 records")
    assert published() == (first, 2, {"0": "south", "1": MARKUP})

    cut_by(page, "eom")
    expect(names.last).to_have_text(MARKUP)
    expect_count(page, 3)
    name(1, "east")
    answer(page, "Cancel")
    expect(button(page, "Name")).to_be_enabled()
    assert published() == (first, 2, {"0": "south", "1": MARKUP})
    button(page, "Name").click()
    answer(page, "Save", Name="east")
    answer(page, "Change it")
    expect(page.get_by_label("Cut", exact=True)).to_have_value("")
    expect(names.nth(1)).to_have_text("east")
    assert live.predict("@blobs", [{"x": 0, "y": 12}])[0]["name"] == MARKUP

    page.get_by_text("More settings").click()
    page.get_by_label("align_with").fill("@blobs")
    _, second = fit(page)
    expect(page.locator("#details")).to_contain_text("0 new")
    button(page, "Publish").click()
    answer(page, "Publish", Alias="blobs")
    answer(page, "Change it")
    expect(button(page, "Remove alias")).to_be_enabled()
    assert (published()[0], published()[2]["1"]) == (second, "east")

    page.locator("#legend a").first.click()
    button(page, "Name").click()
    live.ok("PUT", "/v1/aliases/blobs", json={"model": first})
    before = published()
    answer(page, "Save", Name="too late")
    expect(page.locator("#problem")).to_contain_text("Nothing was saved")
    assert published() == before
    button(page, "Remove alias").click()
    answer(page, "Remove")
    page.wait_for_url(f"**/#clusters/{first}")
    assert live.get("/v1/aliases/blobs").status_code == 404


def test_an_alias_that_is_changed_meanwhile_shows_nothing_of_its_new_cut_or_model(page, live):
    first, second = blobs_model(live), blobs_model(live, params={"min_cluster_size": 21})
    live.ok("PUT", "/v1/aliases/moving", json={"model": first, "cut": {"cut": "count", "k": 2}})
    page.goto(f"{live.url}/#clusters/@moving")
    expect_count(page, 2)
    expect(page.locator("#summary")).to_have_css("border-left-width", "0px")

    live.ok("PUT", "/v1/aliases/moving", json={"model": first, "cut": {"cut": "count", "k": 3}})
    page.locator("#legend a").first.click()
    expect(page.locator("#details h2")).to_contain_text(" records")
    assert page.locator("#details h2").inner_text() == "Cluster 0: 250 records"
    with page.expect_download() as saved:
        button(page, "Download labels").click()
    assert set(pd.read_csv(saved.value.path())["label"]) == {0, 1}

    live.ok("PUT", "/v1/aliases/moving", json={"model": second})
    page.locator("#legend a").nth(1).click()
    expect(page.locator("#details")).to_contain_text("@moving has been switched")
    button(page, "Download labels").click()
    expect(page.locator("#problem")).to_contain_text("@moving has been switched")
    link(page, "All models and datasets").click()
    expect(page.locator("#problem")).to_be_hidden()
    live.ok("DELETE", "/v1/aliases/moving")


def test_samples(page, live):
    captions = {"Shapes": "6,730", "Places": "places", "Customers": "projection", "Series": "series"}
    page.goto(live.url)
    for name, caption in (captions | {"Tracks": "tracks"}).items():
        button(page, name).click()
        expect(page.locator("#points-note")).to_contain_text(caption)
        assert page.locator("#legend a").count() >= 3


def test_a_read_only_key_explores_but_changes_nothing_and_is_never_copied(page):
    with running_service(api_keys="owner", api_processes=1, large_jobs=0) as api:
        command = [*api.role.arguments[:3], "keys", "create", "viewer", "--read-only", "--team=default"]
        key = subprocess.check_output(command, cwd=api.role.folder, env=environment(), text=True).strip()
        page.goto(f"{api.url}/#clusters")
        expect(page.locator("dialog[open]")).to_contain_text("needs an API key")
        page.keyboard.type(f"{key}\n")
        expect(page.locator(".empty")).to_contain_text("See the shape of your data")
        page.goto(f"{api.url}/#clusters/{blobs_model(api, name='theirs')}?label=1")
        expect(page.locator("#details h2")).to_have_text("Cluster 1: 100 records")
        with page.expect_download():
            button(page, "Download labels").click()
        button(page, "Rename").click()
        answer(page, "Save", Name="mine")
        expect(page.locator("#problem")).to_contain_text("read-only")
        expect(page.locator(".heading h2")).to_have_text("theirs")
        button(page, "Copy curl").click()
        expect(page.locator("dialog")).to_contain_text("Bearer $ISOPLETH_API_KEY")
        assert key not in page.content() + page.url
        page.close()
