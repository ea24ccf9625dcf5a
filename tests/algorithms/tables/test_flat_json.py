import json
from contextlib import suppress

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isopleth.algorithms.tables.flat_json import text_columns

TEXT = st.text(st.sampled_from('an{}":,\\/\n\t\b\f\r\0\x1f é東😀'), max_size=24)
NAMES = ["a", "an", "", 'n"{', "é\\"]
OBJECTS = st.lists(st.dictionaries(st.sampled_from([*NAMES, "other"]), st.none() | TEXT), max_size=12)


@settings(derandomize=True, deadline=None)
@given(OBJECTS, st.sampled_from([orjson.dumps, lambda each: json.dumps(each).encode()]))
def test_the_columns_are_those_of_the_objects(objects, dumps):
    columns = text_columns(b"".join(map(dumps, objects)), len(objects), NAMES)
    assert [column.to_pylist() for column in columns] == [
        [each.get(name) for each in objects] for name in NAMES
    ]


def test_content_that_is_cut_short_is_not_read_past_its_end():
    whole = json.dumps({"a": '😀"x', "an": None}).encode() * 2
    for size in range(len(whole)):
        with suppress(ValueError):
            assert text_columns(whole[:size], 2, ["a"])[0].to_pylist() in (['😀"x', None], ['😀"x'] * 2)


@pytest.mark.parametrize("count", [0, 1, 3])
def test_another_count_is_an_error(count):
    with pytest.raises(ValueError, match="JSON objects"):
        text_columns(b'{"a":"1"}{"a":"2"}', count, ["a"])
