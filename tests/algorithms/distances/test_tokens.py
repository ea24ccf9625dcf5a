import unicodedata
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from isopleth.algorithms.distances.text import code_points, joined, normalized
from isopleth.algorithms.distances.tokens import counted, grams, string_ids, words


def ids_of(*tokens):
    return string_ids(normalized(pa.array(tokens, pa.string()))).tolist()


def rows_of(ragged):
    return [row.tolist() for row in np.split(ragged.values, ragged.offsets[1:])[:-1]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.none() | st.text("aZ \0ßÉe\u0301ǰ한😀")), st.booleans())
def test_code_points_equal_pythons_on_sliced_and_chunked_columns(values, fold_case):
    array = pa.array(["é", *values], pa.string())
    expected = [unicodedata.normalize("NFC", value or "") for value in values]
    expected = [list(map(ord, text.casefold() if fold_case else text)) for text in expected]
    for column in array[1:], pa.chunked_array([array[1:3], array[3:]]), array.cast(pa.large_string())[1:]:
        assert rows_of(code_points(normalized(column, fold_case=fold_case))) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("U.S. oil_price: 3,5%", ["u", "s", "oil", "price", "3", "5"]),
        ("L’ÉTÉ\u00a0chaud—très😀", ["l", "été", "chaud", "très"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
    ],
)
def test_words_are_runs_of_letters_digits_and_marks(text, expected):
    assert rows_of(words(pa.array(["a", text, None]))) == [ids_of("a"), ids_of(*expected), []]


def test_grams_count_characters_and_keep_a_short_string_whole():
    found = rows_of(grams(normalized(pa.array(["жé😀ab", "é", "", "abc"])), 3))
    assert found == [ids_of("жé😀", "é😀a", "😀ab"), ids_of("é"), [], ids_of("abc")]


def test_bags_are_sorted_and_counted():
    rng = np.random.default_rng(0)
    tokens = words(pa.array([" ".join(map(str, rng.integers(500, size=size))) for size in (0, 1, 3000, 40)]))
    bags = counted(tokens)
    for row, start, stop in zip(rows_of(tokens), bags.offsets, bags.offsets[1:], strict=False):
        found = zip(bags.ids[start:stop].tolist(), bags.counts[start:stop], strict=True)
        assert list(found) == sorted(Counter(row).items())


def test_ids_that_stored_models_hold_never_change():
    assert ids_of("oil", "a longer token, é") == [6479976705157362840, 168410625279762918]


def test_fields_are_joined_around_missing_ones():
    table = pa.table({"a": ["Ada", None, None], "b": [None, "Alan", None], "c": ["King", "Turing", None]})
    assert joined(table).to_pylist() == ["Ada King", "Alan Turing", None]
