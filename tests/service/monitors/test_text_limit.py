"""A monitor never watches fewer text fields than it found without saying so."""

from tests.support.series import records


def test_more_text_columns_than_can_be_watched_must_be_named(api):
    sent = records([1, 2], **{f"label {at}": "web" for at in range(33)})
    api.ok("PUT", "/v1/monitors/m", json={})
    reply = api.post("/v1/monitors/m/checks", json=sent)
    assert reply.status_code == 422
    assert "these records have 33. Set `text_fields`" in reply.json()["detail"]
    api.ok("PUT", "/v1/monitors/m", json={"text_fields": ["label 32"]})
    assert len(api.ok("POST", "/v1/monitors/m/checks", json=sent).json()["results"]) == 2
