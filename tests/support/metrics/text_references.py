"""Plain versions of the string and token metrics, and samples to try them on."""

import math
import re
import unicodedata
from collections import Counter
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from scipy.spatial.distance import cosine

from isopleth.algorithms.tables.columns import DICT, LIST
from tests.support.metrics.cases import Case
from tests.support.sentences import WORDS as TOPIC_WORDS
from tests.support.sentences import embedded, write_model

LETTERS = "aaeeilnrstAB é\u0301ßжя漢😀"
WORDS = [stem + ending for stem in ("the", "Oil", "oil", "été", "дом", "7") for ending in ("", *"abcdefg")]


def mistyped(rng, items, alphabet, edits):
    items = list(items)
    for _ in range(edits):
        place, kind = rng.integers(len(items) + 1), rng.integers(4)
        new = [alphabet[rng.integers(len(alphabet))]]
        if kind == 3:
            items[place : place + 2] = items[place : place + 2][::-1]
        else:
            items[place : place + (kind > 0)] = new if kind < 2 else []
    return items


def families(rng, rows, alphabet, longest, most_edits=4):
    """Random sequences, with copies and near copies of one another."""
    made = []
    for _ in range(rows):
        if made and rng.random() < 0.6:
            made.append(mistyped(rng, made[rng.integers(len(made))], alphabet, rng.integers(most_edits + 1)))
        else:
            made.append([alphabet[i] for i in rng.integers(len(alphabet), size=rng.integers(longest + 1))])
    return made


def with_nulls(rng, values, arrow_type):
    return pa.array([None if rng.random() < 0.05 else value for value in values], arrow_type)


def strings(rng, rows, fields=("name",), longest=12):
    made = {field: map("".join, families(rng, rows, LETTERS, longest)) for field in fields}
    return pa.table({field: with_nulls(rng, values, pa.string()) for field, values in made.items()})


def texts(rng, rows):
    return pa.table({"text": with_nulls(rng, map(", ".join, families(rng, rows, WORDS, 14)), pa.string())})


def lists(rng, rows):
    return pa.table({"tags": with_nulls(rng, families(rng, rows, WORDS, 8), LIST)})


def dicts(rng, rows):
    made = [
        {key: len(key) * rng.choice([0, 0.1, 0.1, 2]) for key in keys}
        for keys in families(rng, rows, WORDS, 8)
    ]
    return pa.table({"amounts": with_nulls(rng, made, DICT)})


def mixed(rng, rows):
    return pa.table(
        {"text": texts(rng, rows)[0], "tags": lists(rng, rows)[0], "amounts": dicts(rng, rows)[0]}
    )


def edits(a, b, swaps=False, normalize=False):
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, x in enumerate(a):
        for j, y in enumerate(b):
            best = min(table[i][j + 1] + 1, table[i + 1][j] + 1, table[i][j] + (x != y))
            if swaps and i and j and (x, y) == (b[j - 1], a[i - 1]):
                best = min(best, table[i - 1][j - 1] + 1)
            table[i + 1][j + 1] = best
    return table[-1][-1] / (max(len(a), len(b), 1) if normalize else 1)


def jaro_winkler(a, b):
    reach, free, in_a = max(max(len(a), len(b)) // 2 - 1, 0), list(b), []
    for i, x in enumerate(a):
        if x in free[max(i - reach, 0) : i + reach + 1]:
            free[free.index(x, max(i - reach, 0))] = None
            in_a.append(x)
    if not in_a:
        return float(a != b)
    in_b = [y for y, left in zip(b, free, strict=True) if left is None]
    swapped = sum(x != y for x, y in zip(in_a, in_b, strict=True)) // 2
    jaro = (len(in_a) / len(a) + len(in_a) / len(b) + (len(in_a) - swapped) / len(in_a)) / 3
    prefix = max(n for n in range(min(len(a), len(b), 4) + 1) if a[:n] == b[:n])
    return 1 - (jaro + prefix * 0.1 * (1 - jaro) if jaro > 0.7 else jaro)


def string_case(metric, compare, sample=strings, **options):
    def read(row):
        known = [value for value in row.values() if value is not None]
        text = unicodedata.normalize("NFC", " ".join(known))
        return (text.casefold() if options.get("fold_case") else text) if known else None

    def distance(a, b):
        return None if read(a) is None or read(b) is None else compare(read(a), read(b))

    return Case(metric, options, sample, lambda fitted: distance)


def bag(row, tokens="words", stop_words=()):
    counts = Counter()
    for value in row.values():
        if isinstance(value, str):
            text = unicodedata.normalize("NFC", value).casefold()
            if tokens == "words":
                counts.update(re.findall(r"[^\W_]+", text))
            elif text:
                size = int(tokens.removeprefix("chars:"))
                counts.update(text[i : i + size] for i in range(max(len(text) - size, 0) + 1))
        elif value:
            counts.update(dict(value) if isinstance(value[0], tuple) else value)
    return {token: count for token, count in counts.items() if count and token not in stop_words}


def jaccard(fitted):
    return lambda a, b: len(a.keys() ^ b.keys()) / len(a.keys() | b.keys())


def weighted_jaccard(fitted):
    return lambda a, b: 1 - (Counter(a) & Counter(b)).total() / (Counter(a) | Counter(b)).total()


def tfidf_cosine(fitted):
    holders = Counter(token for counts in fitted for token in counts)

    def unit(counts):
        weights = {t: n * (math.log((1 + len(fitted)) / (1 + holders[t])) + 1) for t, n in counts.items()}
        return Counter({token: weight / math.hypot(*weights.values()) for token, weight in weights.items()})

    def distance(a, b):
        a, b = unit(a), unit(b)
        return 1 - sum(a[token] * b[token] for token in a)

    return distance


def bag_case(learn, sample, **options):
    read = partial(bag, **options)

    def reference(fitted):
        compare = learn([read(row) for row in fitted])
        return lambda a, b: compare(read(a), read(b)) if read(a) and read(b) else None

    return Case(learn.__name__, options, sample, reference)


def sentences(rng, rows):
    return pa.table(
        {
            name: with_nulls(
                rng,
                [" ".join(rng.choice([*TOPIC_WORDS, "other"], rng.integers(12))) for _ in range(rows)],
                pa.string(),
            )
            for name in ("title", "body")
        }
    )


def semantic(fitted):
    def distance(a, b):
        texts = [" ".join(filter(None, row.values())) for row in (a, b)]
        return cosine(*map(embedded, texts)) if all(texts) else None

    return distance


def numbered_lines(rng, rows):
    """Their only variables are numbers."""
    forms = ["job {} took {} ms", "Job {} failed: code={}", "disk sda{} is full", "{} {}", "cache cleared."]
    lines = [rng.choice(forms).format(*rng.integers(1000, size=2)) for _ in range(rows)]
    return pa.table({"line": with_nulls(rng, lines, pa.string())})


def template(fitted):
    def fixed(row):
        return set(re.findall(r"\b[a-z]+\b", row["line"].lower())) or {"only variables"}

    return lambda a, b: (
        jaccard(None)(Counter(fixed(a)), Counter(fixed(b))) if a["line"] and b["line"] else None
    )


_MODEL_FOLDER = TemporaryDirectory()
MODELS = (write_model(Path(_MODEL_FOLDER.name)),)

CASES = [
    Case("semantic", {"model": MODELS[0]}, sentences, semantic),
    Case("template", {}, numbered_lines, template),
    string_case("levenshtein", edits),
    string_case("levenshtein", partial(edits, normalize=True), normalize=True, fold_case=True),
    string_case(
        "damerau", partial(edits, swaps=True), partial(strings, fields=("given", "family"), longest=8)
    ),
    string_case("jaro_winkler", jaro_winkler),
    bag_case(jaccard, texts),
    bag_case(jaccard, strings, tokens="chars:3"),
    bag_case(jaccard, mixed, stop_words=["the", "thea"]),
    bag_case(weighted_jaccard, dicts),
    bag_case(weighted_jaccard, mixed),
    bag_case(tfidf_cosine, texts),
    bag_case(tfidf_cosine, mixed, tokens="chars:2"),
]
