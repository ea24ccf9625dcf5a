"""The tokenizers on mutated text, against plain Python."""

import re
import unicodedata
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa

from isopleth.algorithms.distances import tokenizer
from isopleth.algorithms.distances.text import normalized
from isopleth.algorithms.distances.tokens import counted, grams, string_ids, words
from tests.support.fuzzing import mutated, rounds

PIECES = [*"aZ0 _\0\t\x7f\x80ßİǰ한😀—\u0301\u200d\U0010ffff", "a b " * 40, "x" * 70]


def ids_of(tokens):
    return string_ids(pa.array(tokens, pa.large_string())).tolist()


def rows_of(ragged):
    return [row.tolist() for row in np.split(ragged.values, ragged.offsets[1:-1])]


def plain_words(text):
    kept = (each if unicodedata.category(each)[0] in "LNM" else " " for each in text)
    return re.findall("[^ ]+", "".join(kept))


def test_words_grams_and_bags():
    for rng in rounds(400):
        values = [
            mutated(rng, rng.choice(["", "a", "L’été à Zürich"]), PIECES) for _ in range(rng.randint(1, 5))
        ]
        column, size = pa.array(["é", *values, None])[1:], rng.randint(1, 9)
        texts = [unicodedata.normalize("NFC", value) for value in (*values, "")]
        assert rows_of(words(column, fold_case=False)) == [ids_of(plain_words(text)) for text in texts], (
            values
        )
        wanted = [
            ids_of([text[at : at + size] for at in range(max(len(text) - size + 1, bool(text)))])
            for text in texts
        ]
        found = grams(normalized(column), size)
        assert rows_of(found) == wanted, values
        bags = counted(found)
        assert list(zip(bags.ids.tolist(), bags.counts.tolist(), strict=True)) == [
            pair for row in wanted for pair in sorted(Counter(row).items())
        ]


def test_bytes_that_are_not_utf8_stay_within_their_rows():
    for rng in rounds(400):
        rows = [bytes(rng.choices(b"a \x80\xc3\xf0\xff", k=rng.choice([0, 1, 2, 9, 400]))) for _ in range(3)]
        for split in (tokenizer.words, partial(tokenizer.grams, size=rng.randint(1, 5))):
            together = split(np.cumsum([0, *map(len, rows)]), np.frombuffer(b"".join(rows), np.uint8).copy())[
                1
            ]
            apart = [split(np.array([0, len(row)]), np.frombuffer(row, np.uint8).copy())[1] for row in rows]
            assert together.tolist() == np.concatenate(apart).tolist()
