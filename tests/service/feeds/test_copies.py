"""Records that are equal, or nearly, beside people's decisions."""

import pytest

from tests.support.feeds import Feed, with_ids
from tests.support.people import no_duplicates, people

RECORDS = with_ids(people(300)[0])
PERSON, STRANGER = no_duplicates(2, seed=5)[0].to_pylist()


@pytest.mark.parametrize("odd", range(900, 904))
def test_a_copy_that_is_decided_apart_leaves_the_others_together(api, odd):
    feed, others = Feed(api), set(range(900, 904)) - {odd}
    feed.add([*RECORDS, *({"id": each, **PERSON} for each in range(900, 904))])
    for other in others:
        feed.decide(odd, other, False)
    found = feed.entities()
    assert (
        len({found[other] for other in others} - {found[odd]}) == 1 == len({found[other] for other in others})
    )


@pytest.mark.parametrize("change", [{}, {"city": None}])
def test_match_agrees_with_a_write_where_a_decision_joined_strangers(api, change):
    feed = Feed(api)
    feed.add([*RECORDS, {"id": 900, **PERSON}, {"id": 901, **STRANGER, "surname": PERSON["surname"]}])
    feed.decide(900, 901, True)
    matched = feed.match(PERSON | change)["entity"]
    assert matched == feed.add([{"id": 902, **PERSON | change}])[0]["entity"] == feed.entities()[900]
