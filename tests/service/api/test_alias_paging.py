"""Paging through an alias never joins the rows of two models or cuts."""

import pytest

from tests.service.api.test_aliases import THREE, put, read, tree


@pytest.mark.parametrize("table", ["labels", "memberships", "outliers"])
@pytest.mark.parametrize("change", ["model", "cut"])
def test_a_cursor_is_refused_once_the_alias_means_other_clusters(api, table, change):
    model = tree(api)["id"]
    put(api, model)
    cursor = read(api, f"@a/{table}", limit=5)["next"]
    put(api, model, cluster_names={"0": "west"})
    second = read(api, f"@a/{table}", limit=5, cursor=cursor)["items"]
    assert second == read(api, f"@a/{table}", limit=10)["items"][5:]

    put(api, **({"model": tree(api)["id"]} if change == "model" else {"model": model, "cut": THREE}))
    refused = api.get(f"/v1/models/@a/{table}", params={"cursor": cursor})
    assert (refused.status_code, refused.json()["code"]) == (409, "alias_changed")
