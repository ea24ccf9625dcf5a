"""The Duplicates view, from a messy file to the clean table."""

import csv
import io
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, button, choose_file, failing, fits_the_width, late, link
from tests.support.feeds import with_ids
from tests.support.people import people
from tests.support.service import environment, running_service

LONG = 1234567890123456789
CUSTOMERS = f"""id,name,email,street,lat,lon
{LONG},Ana Pérez,ana.perez@example.com,12 Mill Lane,37.774929,-122.419416
{LONG + 1},ANA PEREZ,ana.perez@example.com,12 Mill Ln,37.774931,-122.419416
3,Tom Okafor,tom@okafor.example,4 Quarry Road,40.712776,-74.005974
4,Okafor Tom,tom@okafor.example,4 Quary Road,40.712776,-74.005974
5,Mei Tanaka,mei77@example.org,{MARKUP},51.507351,-0.127758
6,Ivan Horvat,mei77@example.org,7 Castle View,48.856613,2.352222
7,Lena Fischer,lena@example.net,3 Park Row,52.520008,13.404954
"""
RECORDS = with_ids(people(400)[0])


def tab(page, name):
    page.get_by_label("Steps").get_by_role("link", name=name).click()


def press(page, name):
    """Once the page shows what the last change did."""
    expect(button(page, name).first).to_be_enabled()
    button(page, name).first.click()


def shown_pair(page):
    expect(button(page, "Same")).to_be_enabled()
    return [int(text.split()[1]) for text in page.locator("#pair thead a").all_inner_texts()]


def answers(api, name):
    items = api.ok("GET", f"/v1/feeds/{name}/decisions").json()["items"]
    return [({each["a"], each["b"]}, each["same"]) for each in items]


def feed_of(api, name, records=RECORDS, **settings):
    api.ok("PUT", f"/v1/feeds/{name}", json=settings)
    api.ok("POST", f"/v1/feeds/{name}/records", json=records)
    return f"{api.url}/#duplicates/feeds/{name}"


def downloaded(page, name):
    with page.expect_download() as saved:
        button(page, name).click()
    return list(csv.DictReader(io.StringIO(saved.value.path().read_text("utf-8-sig"))))


def test_a_file_is_cleaned_on_a_phone_and_found_again_and_deleted(page, live):
    page.set_viewport_size(PHONE)
    page.goto(f"{live.url}/#duplicates")
    choose_file(page, CUSTOMERS, f"{MARKUP}.csv")
    button(page, "Find duplicates").click()
    totals = page.locator("#totals")
    expect(totals).to_have_text("7 records: 5 distinct, 2 duplicates")
    model = live.ok("GET", f"/v1/models/{page.url.rpartition('/')[2]}").json()
    expect(page.locator("#found")).to_have_text("2 groups")
    page.get_by_label("Search the records").fill("MILL perez")
    expect(page.locator(".groups a")).to_have_text([str(LONG), str(LONG + 1)])
    assert fits_the_width(page)

    link(page, str(LONG + 1)).click()
    expect(page.locator("#place")).to_have_text(f"Record {LONG + 1} is grouped with 1 other")
    expect(page.locator("#pair tbody tr", has_text="lat")).to_contain_text("37.77493137.774929")
    assert fits_the_width(page)
    press(page, "Different")
    expect(page.locator("#place")).to_contain_text("on its own")
    expect(page.locator("#cause")).to_contain_text("The answer was that they are different")
    expect(page.locator("#latest")).to_contain_text(re.compile("moved: .*Distinct: 5 → 6"))
    name = unquote(page.url.split("/")[5])
    assert answers(live, name) == [({LONG, LONG + 1}, False)]

    page.get_by_label("Search for the other record").fill("fischer")
    link(page, "Compare with 7").click()
    expect(page.locator("#pair thead")).to_contain_text("Record 7")
    press(page, "Same")
    expect(page.locator("#group")).to_contain_text("Lena Fischer")
    tab(page, "Answers")
    expect(page.locator("#found")).to_have_text("2 answers")
    assert fits_the_width(page)
    for left in ("1 answer", "None yet"):
        press(page, "Take back")
        expect(page.locator("#found")).to_contain_text(left)
    expect(totals).to_contain_text("5 distinct")

    tab(page, "Rules")
    page.get_by_label("Kind of lon").select_option("none")
    press(page, "Save and regroup")
    expect(page.locator("#problem")).to_contain_text("Each latitude needs a longitude")
    page.get_by_label("Kind of lon").select_option("longitude")
    page.get_by_label("Kind of street").select_option("text")
    page.get_by_label("Add a rule").select_option("email")
    tab(page, "Download")
    tab(page, "Rules")
    assert fits_the_width(page)
    press(page, "Save and regroup")
    expect(totals).to_contain_text("4 distinct")
    compared = live.ok("GET", f"/v1/feeds/{name}").json()["compared"]
    assert {"field": "street", "as": "text"} in compared
    assert {"fields": ["lat", "lon"], "as": "place"} in compared
    page.locator("#latest a").click()
    expect(page.locator("#cause")).to_contain_text("have the same email")
    expect(page.locator("#pair")).to_contain_text(MARKUP)
    page.go_back()
    page.get_by_label("name must agree").check()
    press(page, "Save and regroup")
    expect(totals).to_contain_text("6 distinct")

    tab(page, "Download")
    clean = downloaded(page, "Download the clean table")
    assert sorted(each["size"] for each in clean) == [*"111112"]
    assert f"[{LONG},{LONG + 1}]" in [each["members"] for each in clean]
    assert len(downloaded(page, "Download the groups")) == 7

    page.goto(f"{live.url}/#duplicates/models/{model['id']}")
    page.reload()
    expect(totals).to_contain_text("5 distinct")
    expect(link(page, "Open the latest")).to_be_visible()
    page.get_by_label("Find by name").fill("onerror=alert(1)>.CSV")
    expect(page.locator("aside .list a")).to_have_count(1)
    page.locator("aside .list a").click()
    expect(totals).to_contain_text("6 distinct")
    button(page, "Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.locator(".empty h2")).to_have_text("Find duplicates")
    for path in (f"feeds/{name}", f"models/{model['id']}", f"datasets/{model['dataset']}"):
        assert live.get(f"/v1/{path}").status_code == 404
    page.go_back()
    expect(page.locator(".empty h2")).to_have_text("This work is gone")


def test_the_samples_questions_add_up_and_each_answer_is_given_once(page, live):
    page.goto(f"{live.url}/#duplicates")
    button(page, "People").click()
    tab(page, "Questions")
    expect(page.locator("#pair tbody th")).to_have_text(["first_name", "surname", "street", "town"])
    asked = live.ok("GET", f"/v1/models/{page.url.split('/')[5]}/review").json()["items"]
    page.keyboard.press("j")
    assert shown_pair(page) == [asked[1]["a"], asked[1]["b"]]
    with late(page, "/decisions", "POST") as sent:
        page.keyboard.type("dds")
        sent()
    expect(page.locator("#latest")).to_contain_text("are different")
    name = unquote(page.url.split("/")[5])
    assert answers(live, name) == [({asked[1]["a"], asked[1]["b"]}, False)]

    # The second click of a slow double click, which falls on the next pair.
    second = shown_pair(page)
    button(page, "Same").click()
    expect(page.locator("#latest")).to_contain_text("are the same")
    third = shown_pair(page)
    button(page, "Same").dispatch_event("click", {"detail": 2})
    assert shown_pair(page) == third != second
    assert len(answers(live, name)) == 2

    live.ok("POST", f"/v1/feeds/{name}/decisions", json={"a": third[0], "b": third[1], "same": False})
    button(page, "Same").click()
    expect(page.locator("#problem")).to_contain_text(re.compile("Someone answered first.*to be different"))
    assert answers(live, name)[0] == (set(third), False)
    assert shown_pair(page) != third

    asked = live.ok("GET", f"/v1/feeds/{name}/review").json()["items"]
    page.keyboard.press("k")
    assert len(asked) > 22
    for pair in asked[:22]:
        expect(page.locator("#pair thead a")).to_have_text([f"Record {pair[end]}" for end in "ab"])
        expect(button(page, "Skip")).to_have_attribute("aria-disabled", "false")
        card = page.locator("#pair").inner_text()
        *parts, total = map(float, page.locator(".evidence").all_inner_texts())
        assert sum(parts) == pytest.approx(total)
        assert 100 / (1 + 2**-total) == pytest.approx(int(re.search(r"(\d+)% likely", card)[1]), abs=1.5)
        assert ("groups are judged" in card) == (pair["same"] != (pair["probability"] >= 0.5))
        page.keyboard.press("j")
    last = shown_pair(page)
    page.wait_for_url(re.compile("at=22"))
    page.reload()
    assert shown_pair(page) == last


def test_a_decision_goes_to_the_feed_on_screen_whatever_the_network_does(page, live):
    one, other = feed_of(live, "dup-one"), feed_of(live, "dup-other", RECORDS[200:])
    page.goto(f"{other}/questions")
    pair = shown_pair(page)
    with late(page, "dup-one/review") as asked:
        page.goto(f"{one}/questions")
        asked()
        page.keyboard.press("s")
        expect(page.locator("#pair")).to_be_hidden()
        page.go_back()
        assert shown_pair(page) == pair
    assert shown_pair(page) == pair
    with failing(page, "dup-one/review", status=503):
        page.go_forward()
        expect(page.get_by_role("alert")).to_contain_text("Trying again")
        page.keyboard.press("s")
    pair = shown_pair(page)
    with failing(page, "/decisions", "POST"):
        page.keyboard.press("s")
        expect(page.locator("#problem")).to_contain_text("cannot be reached")
    assert shown_pair(page) == pair
    with late(page, "/decisions", "POST") as asked:
        page.keyboard.press("d")
        asked()
        page.goto(f"{other}/questions")
    shown_pair(page)
    expect(page.locator(".heading h2")).to_have_text("dup-other")
    expect(page.locator("#latest")).to_be_hidden()
    assert (answers(live, "dup-one"), answers(live, "dup-other")) == ([(set(pair), False)], [])

    live.ok("DELETE", "/v1/feeds/dup-other")
    page.keyboard.press("s")
    expect(page.locator(".empty")).to_contain_text("There is no “dup-other”")
    assert len(answers(live, "dup-one")) == 1
    live.ok("DELETE", "/v1/feeds/dup-one")


def test_every_group_member_and_answer_can_be_reached(page, live):
    copies = [{"id": f"../{row}", "surname": "Zzyzx", "email": "z@example.org"} for row in range(60)]
    address = feed_of(live, "dup-long", [each | {"id": str(each["id"])} for each in RECORDS] + copies)
    apart = [{"a": "../0", "b": str(row), "same": False} for row in range(70)]
    live.ok("POST", "/v1/feeds/dup-long/decisions", json=apart)
    groups = live.ok("GET", "/v1/feeds/dup-long/entities?min_size=2").json()["items"]
    page.goto(address)
    for shown in (25, 50):
        expect(page.locator(".groups tbody")).to_have_count(shown)
        button(page, "Show more").click()
    expect(page.locator(".groups tbody")).to_have_count(min(len(groups), 100))
    link(page, "See all 60").click()
    page.locator("#group").get_by_role("button", name="Show more").click()
    expect(page.locator("#group tbody tr")).to_have_count(61)
    tab(page, "Answers")
    expect(page.locator("#answers li")).to_have_count(50)
    button(page, "Show more").click()
    expect(page.locator("#answers li")).to_have_count(70)
    page.get_by_label("Search the answers").fill(f"69 {RECORDS[69]['surname']}")
    expect(page.locator("#answers li b")).to_have_text(["../0", "69"])
    live.ok("DELETE", "/v1/feeds/dup-long")


def test_a_read_only_key_sees_everything_and_changes_nothing(page):
    with running_service(api_keys="a-long-and-secret-key-for-this-test") as api:
        # Its ids repeat, so the records go by their row numbers.
        dataset = api.upload(CUSTOMERS.replace("\n4,", "\n3,").encode())
        model = api.fit(dataset=dataset, algorithm="dedup")["id"]
        command = [
            sys.executable,
            "-m",
            "isopleth",
            "keys",
            "create",
            "viewer",
            "--team=default",
            "--read-only",
        ]
        made = subprocess.run(
            command, cwd=api.role.folder, env=environment(), capture_output=True, check=True
        )
        page.goto(f"{api.url}/#duplicates/models/{model}/record?id=2")
        page.get_by_label("Key", exact=True).fill(made.stdout.decode().strip())
        page.keyboard.press("Enter")
        press(page, "Different")
        expect(page.locator("#problem")).to_contain_text("read-only")
        assert api.ok("GET", "/v1/feeds").json()["items"] == []
        tab(page, "Download")
        assert len(downloaded(page, "Download the clean table")) == 5

        page.go_back()
        button(page, "API key").click()
        page.get_by_label("Key", exact=True).fill(api.role.settings["api_keys"])
        with page.expect_navigation():
            page.keyboard.press("Enter")
        press(page, "Different")
        expect(page.locator("#place")).to_have_text("Record 2 is on its own")
        page.close()
