"""What all of the explorer's views share: its files, its address, its calls and its uploads."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, button, choose_file, failing, fits_the_width, late, link
from tests.support.service import running_service


def evaluate(page, module, expression):
    return page.evaluate(f"import('./explorer/common/{module}.js').then(it => {expression})")


def test_the_page_has_a_strict_policy_and_serves_only_its_own_files(live):
    policy = live.ok("GET", "/").headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy.split("; "))
    assert policy.count("default-src") == 1  # a browser obeys every policy that it is sent
    for path in ("/explorer/__init__.py", "/explorer/absent.js", "/explorer/library/bokeh-gl.min.js"):
        assert live.get(path).status_code == 404


def test_a_drawing_keeps_the_elements_that_it_still_describes(page, live):
    page.goto(live.url)
    texts, same = evaluate(
        page,
        "dom",
        """{
          const list = document.createElement("ul");
          const draw = (keys) => it.reconcile(list, keys.map((key) => it.h("li", { key }, key)));
          draw(["a", "b", "c"]);
          const [a, , c] = list.children;
          draw(["c", "<i>", "a"]);
          const now = [...list.children];
          return [now.map((item) => item.textContent), now[0] === c && now[2] === a];
        }""",
    )
    assert (texts, same) == (["c", "<i>", "a"], True)


@pytest.mark.parametrize("name", ["a/b?c=d#e", "50% & more+", "größe 日本"])
def test_any_name_survives_the_address(page, live, name):
    page.goto(live.url)
    evaluate(page, "address", f"it.go(it.link(['other', {name!r}], {{ q: {name!r} }}))")
    page.reload()
    assert evaluate(page, "address", "it.place()") == {"path": ["other", name], "query": {"q": name}}


def test_values_are_shown_exactly_and_as_text(page, live):
    page.goto(live.url)
    choose_file(page, f"id,remark\n1234567890123456789,{MARKUP}\n1234567890123456790,b\n")
    expect(page.locator(".preview td")).to_have_text(
        ["1234567890123456789", MARKUP, "1234567890123456790", "b"]
    )
    page.set_viewport_size(PHONE)
    assert fits_the_width(page)


def test_a_file_is_dropped_on_any_view_and_read_again_as_its_refusal_advises(page, live):
    page.goto(f"{live.url}/#monitors")
    dropped = page.evaluate_handle(
        """text => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "bare.csv"));
          return transfer;
        }""",
        "51.50735,2\n3,4\n",
    )
    page.dispatch_event("body", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("header")
    page.get_by_label("header").fill("false")
    button(page, "Read it again").click()
    expect(page.locator(".preview td")).to_have_text(["51.50735", "2", "3", "4"])


def test_a_late_reply_is_not_drawn_under_another_name(page, live):
    first, second = (live.upload(f"word,n\n{word},1\n".encode()) for word in ("first", "second"))
    page.goto(live.url)
    with late(page, f"{first}/records") as asked:
        page.goto(f"{live.url}/#clusters/datasets/{first}")
        asked()
        page.goto(f"{live.url}/#clusters/datasets/{second}")
        expect(page.locator(".preview td")).to_have_text(["second", "1"])
    assert page.locator(".preview td").all_inner_texts() == ["second", "1"]
    page.go_back()
    expect(page.locator(".preview td")).to_have_text(["first", "1"])


def test_a_late_upload_does_not_take_the_page_back(page, live):
    page.goto(live.url)
    with late(page, r"/v1/datasets\?", "POST") as asked:
        choose_file(page, "x,y\n1,2\n")
        asked()
        link(page, "Monitors").click()
    assert page.url.endswith("#monitors")


@pytest.mark.parametrize("status", [None, 503])
def test_a_read_that_fails_is_made_again(page, live, status):
    dataset = live.upload(b"x,y\n1,2\n")
    with failing(page, f"{dataset}/records", status=status):
        page.goto(f"{live.url}/#clusters/datasets/{dataset}")
        expect(page.get_by_role("alert")).to_contain_text("Trying again")
    expect(page.locator(".preview td")).to_have_text(["1", "2"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_key_is_asked_for_until_one_is_accepted(page):
    key = "a-long-and-secret-key-for-this-test"
    with running_service(api_keys=key) as api:
        dataset = api.upload(b"x,y\n1,2\n")
        page.goto(f"{api.url}/#clusters/datasets/{dataset}")
        for title, typed in (("needs an API key", "wrong"), ("not accepted", key)):
            expect(page.locator("dialog[open]")).to_contain_text(title)
            page.keyboard.type(f"{typed}\n")
        expect(page.locator(".preview td")).to_have_text(["1", "2"])
        assert key not in page.content() + page.url
        page.close()
