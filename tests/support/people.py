"""Generated tables of people, with the entity of each row."""

import numpy as np
import pyarrow as pa

SYLLABLES = [
    start + vowel + end
    for start in ("b", "ch", "d", "f", "g", "h", "j", "k", "l", "m", "n", "p", "r", "s", "st", "t", "v", "w")
    for vowel in "aeiou"
    for end in ("", "", "n", "r", "l", "s")
]


def words(random, count, syllables=3):
    picks = random.integers(len(SYLLABLES), size=(count, syllables)).tolist()
    return np.array(["".join(SYLLABLES[pick] for pick in row) for row in picks], dtype=object)


def skewed(random, vocabulary, count):
    """Draws with a few very common values, as names and towns have."""
    chances = 1 / (np.arange(len(vocabulary)) + 8)
    return random.choice(len(vocabulary), count, p=chances / chances.sum())


def digits(random, low, high, count):
    return random.integers(low, high, count).astype(str).astype(object)


def strangers(count, random):
    """A postcode lies in one city and has a few streets, and an email address often holds the name."""
    first_names, surnames, streets = words(random, 2000, 2), words(random, 30_000), words(random, 8000, 2)
    cities, areas = words(random, 600), max(count // 25, 40)
    first, last = first_names[skewed(random, first_names, count)], surnames[skewed(random, surnames, count)]
    area = random.integers(areas, size=count)
    street = random.integers(len(streets), size=(areas, 3))[area, random.integers(3, size=count)]
    kinds = np.array([" street", " road", " lane", " avenue"], dtype=object)
    domains = words(random, 50, 2) + ".example"
    user = np.where(random.random(count) < 0.6, first + "." + last, words(random, count))
    return {
        "first_name": first,
        "surname": last,
        "born": (np.datetime64("1935-01-01") + random.integers(25_000, size=count))
        .astype(str)
        .astype(object),
        "street": digits(random, 1, 300, count) + " " + streets[street] + kinds[street % 4],
        "postcode": (10_000 + random.choice(89_000 + areas, areas, replace=False))[area]
        .astype(str)
        .astype(object),
        "city": cities[skewed(random, cities, areas)][area],
        "email": user + digits(random, 1, 99, count) + "@" + domains[skewed(random, domains, count)],
    }


def mistyped(text, place, kind, letter):
    at = int(place * (len(text) - 1))
    wrong = str(letter % 10) if text[at].isdigit() else chr(97 + letter)
    middle = (wrong + text[at + 1], text[at + 1], text[at + 1] + text[at], wrong + text[at : at + 2])[kind]
    return text[:at] + middle + text[at + 2 :]


def copied(columns, sizes, random, typos=0.1, blanks=0.06, changes=0.02):
    """Each entity `sizes` times, shuffled. Any value may be mistyped, blank or replaced."""
    entity = np.repeat(np.arange(len(sizes)), sizes)
    order = random.permutation(len(entity))
    table = {}
    for name, column in columns.items():
        values = column[entity]
        fate = np.where(values != None, random.random(len(entity)), 1)  # noqa: E711
        rows = np.flatnonzero(fate < typos)
        slips = (
            random.random(len(rows)),
            random.integers(4, size=len(rows)),
            random.integers(26, size=len(rows)),
        )
        values[rows] = [
            mistyped(*slip) for slip in zip(values[rows], *(s.tolist() for s in slips), strict=True)
        ]
        values[(fate >= typos) & (fate < typos + blanks)] = None
        rows = np.flatnonzero((fate >= typos + blanks) & (fate < typos + blanks + changes))
        values[rows] = random.choice(column, len(rows))
        table[name] = pa.array(values[order], pa.string())
    return pa.table(table), entity[order]


def entity_sizes(rows, random):
    sizes = random.choice([1, 2, 3, 5], rows, p=[0.65, 0.22, 0.1, 0.03])
    sizes = sizes[: np.searchsorted(np.cumsum(sizes), rows) + 1]
    sizes[-1] -= sizes.sum() - rows
    return sizes


def people(rows, seed=0, sizes=None, **noise):
    random = np.random.default_rng(seed)
    sizes = entity_sizes(rows, random) if sizes is None else np.array(sizes)
    return copied(strangers(len(sizes), random), sizes, random, **noise)


def no_duplicates(rows, seed=0, **noise):
    return people(rows, seed, sizes=[1] * rows, **noise)


def households(rows, seed=0, duplicates=True):
    """People who share a surname and an address with up to three others."""
    random = np.random.default_rng(seed)
    sizes = entity_sizes(rows, random) if duplicates else np.ones(rows, int)
    columns = strangers(len(sizes), random)
    head = np.repeat(np.arange(len(sizes)), random.integers(1, 5, len(sizes)))[: len(sizes)]
    for name in ("surname", "street", "postcode", "city"):
        columns[name] = columns[name][head]
    return copied(columns, sizes, random)


def movers(rows, seed=0):
    """A third of the rows are at another address than the rest of their entity."""
    table, entity = people(rows, seed)
    random = np.random.default_rng(seed + 1)
    address = np.where(random.random(rows) < 1 / 3, rows + np.arange(rows), np.arange(rows))
    elsewhere = people(rows, seed, sizes=[1] * rows)[0]
    for name in ("street", "postcode", "city"):
        column = pa.chunked_array([*table[name].chunks, *elsewhere[name].chunks]).take(address)
        table = table.set_column(table.column_names.index(name), name, column)
    return table, entity


def sparse(rows, seed=0, duplicates=True):
    """Thirty columns, from a few values to all distinct, each filled in a third of the rows."""
    random = np.random.default_rng(seed)
    sizes = entity_sizes(rows, random) if duplicates else np.ones(rows, int)
    columns = {}
    for column in range(30):
        vocabulary = words(random, (3, 12, 60, 500, 20_000)[column % 5])
        values = vocabulary[skewed(random, vocabulary, len(sizes))]
        columns[f"c{column}"] = np.where(random.random(len(sizes)) < 0.4, values, None)
    return copied(columns, sizes, random, blanks=0.2)


def noisy(rows, seed=0):
    """Little to go on, so that many merges are doubtful."""
    table, entity = people(rows, seed, typos=0.2, blanks=0.18)
    return table.select(["first_name", "surname", "born", "city"]), entity


def pair_count(groups):
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def pair_f1(truth, labels):
    truth, labels = (np.unique(np.asarray(column), return_inverse=True)[1] for column in (truth, labels))
    return 2 * pair_count(truth * len(labels) + labels) / max(pair_count(truth) + pair_count(labels), 1)
