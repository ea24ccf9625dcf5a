"""Assembles a table: how often each entity occurs, in which sources, and how its records are damaged."""

import re
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import pyarrow as pa

from training.dedup.generators.catalogues import Catalogue
from training.dedup.generators.domain import EPOCH, Domain, Record
from training.dedup.generators.events import Arbitrary, Payments
from training.dedup.generators.habits import Habits, geometric, log_uniform
from training.dedup.generators.language import Language, Zipf
from training.dedup.generators.lookalikes import Documents, Neighbours
from training.dedup.generators.names import Places, Titles
from training.dedup.generators.noise import some_day, typo
from training.dedup.generators.organisations import Dwellings, Firms, Mentions
from training.dedup.generators.people import People
from training.dedup.generators.products import Listings, Products
from training.dedup.generators.works import Media, Papers

# How often each kind and each size of table is drawn.
DOMAINS = {People: 32, Firms: 12, Mentions: 5, Dwellings: 5, Products: 14, Listings: 5, Papers: 9, Media: 8}
DOMAINS |= {Titles: 15, Places: 4, Payments: 8, Catalogue: 6, Arbitrary: 12}
ROW_RANGES = {(2, 8): 14, (8, 40): 15, (40, 400): 36, (400, 2500): 30.5, (2500, 15_000): 4.2}
ROW_RANGES[15_000, 100_000] = 0.3
MAX_ENTITY = 1000
# In a tidy table, lookalikes are equal in all that they share, and only copies have slips.
TIDY = 0.25
TIDY_HABITS = {
    "clean originals": True,
    "first unchanged": True,
    "blanks": 0,
    "replaced": 0,
    "swapped columns": 0,
}
TIDY_HABITS |= {"spills": False, "extras": False, "dates vary": False}
COORDINATES = ("latitude", "longitude")


@dataclass(frozen=True)
class Generated:
    records: pa.Table
    source_field: str | None
    entities: np.ndarray


def generate(
    seed: int, domain: type[Domain] | None = None, rows: int | None = None, unreliable: float = 0
) -> Generated:
    """`unreliable` is the share of the lesser columns in which an entity's records mostly disagree."""
    random = Random(seed)
    domain = domain or random.choices(list(DOMAINS), list(DOMAINS.values()))[0]
    rows = rows or round(log_uniform(random, *random.choices(list(ROW_RANGES), list(ROW_RANGES.values()))[0]))
    source_count = random.choice([2] * 7 + [3, 4, 5]) if random.random() < domain.by_source else 0
    # A few tables hold things of two types, each with its own columns.
    parts = [domain, random.choice([People, Media, Titles])] if random.random() < 0.06 else [domain]
    records, sources, entities = [], [], []
    for part in parts:
        first = len(records)
        for record, source, entity in _rows(
            part(random, max(rows // len(parts), 2)), source_count, unreliable
        ):
            records.append(record)
            sources.append(str(source))
            entities.append(first + entity)
    names = sorted({name for record in records for name in record})
    is_anonymous = random.random() < 0.15
    columns = {
        f"column {at}" if is_anonymous and name not in COORDINATES else name: [
            record.get(name, "").strip(" ,") for record in records
        ]
        for at, name in enumerate(names)
    }
    source_field = "source" if source_count and random.random() < 0.6 else None
    if source_field and random.random() < 0.05:
        unknown = random.uniform(0.02, 0.3)
        sources = [None if random.random() < unknown else source for source in sources]
    table = pa.table(columns | ({"source": pa.array(sources, pa.string())} if source_field else {}))
    return Generated(table, source_field, np.array(entities))


def generate_unreliable(seed: int) -> Generated:
    """Things with a title, whose details each source fills its own way: another actor, or the box's size."""
    random = Random(-seed)
    domain = random.choice([Products, Products, Media, Media, Papers, Catalogue, Firms])
    return generate(seed, domain, round(log_uniform(random, 100, 5000)), random.uniform(0.15, 0.5))


def generate_neighbours(seed: int) -> Generated:
    """Short lists, whose estimates cannot yet show how common relatives are."""
    random = Random(-seed)
    return generate(seed, Neighbours, round(log_uniform(random, 4, random.choice([40, 200]))))


def generate_documents(seed: int) -> Generated:
    return generate(seed, Documents, round(log_uniform(Random(-seed), 4, 200)))


def generate_annotated(seed: int) -> Generated:
    """With columns of long notes, which say nothing of the entity and must not outweigh what does."""
    random = Random(-seed)
    table, language = generate(seed, People, round(log_uniform(random, 6, 300))), Language(random)
    records, words = table.records, language.words(log_uniform(random, 500, 30_000))
    for column in range(1 + geometric(random, 1)):
        length = round(log_uniform(random, 15, 150))
        notes = [" ".join(words.some(length // 2, length)) for _ in range(len(records))]
        records = records.append_column(f"notes {column}", pa.array(notes))
    return replace(table, records=records)


def _rows(domain: Domain, source_count: int, unreliable: float) -> list[tuple[Record, int, int]]:
    """Records, each with its source and its entity."""
    random, table = domain.random, domain.table
    table.keep("has sources", lambda: source_count > 0)
    if random.random() < TIDY:
        for name, habit in TIDY_HABITS.items():
            table.keep(name, lambda habit=habit: habit)
    styles = [Habits(random) for _ in range(source_count or random.choice([1, 1, 2, 3, 8]))]
    rows: list[tuple[Record, int, int]] = []
    while len(rows) < domain.rows:
        sources: list[int] = []
        for entity in domain.family()[: max(domain.rows // 4, 2)]:
            # Relatives are often recorded together, and so equally often.
            if not (0 < len(sources) < 6 and table.often("recorded together", 1.5, 0.35)):
                sources = (
                    _sources(table, source_count)
                    if source_count
                    else random.choices(range(len(styles)), k=_size(domain))
                )
            number = len(rows)
            for copy, source in enumerate(sources):
                is_original = table.has("clean originals", 0.6) and (
                    source == 0 if source_count else copy == 0
                )
                if copy and not source_count and table.often("exact copies", 0.7, 0.4):
                    record = random.choice(rows[number:])[0]
                else:
                    record = domain.write(
                        entity,
                        styles[source],
                        is_original or (not copy and table.has("first unchanged", 0.7)),
                    )
                    if unreliable and rows and not is_original:
                        record = _disagreeing(record, domain, unreliable, rows)
                    record = _damaged(record, domain, styles[source], is_original, rows)
                rows.append((record, source, number))
    return [
        (_with_extras(record, domain, at), source, entity) for at, (record, source, entity) in enumerate(rows)
    ]


def _size(domain: Domain) -> int:
    """How many records an entity has, under the table's law of sizes."""
    random, table = domain.random, domain.table
    law = table.pick("size law", domain.size_laws)
    if law in ("heavy", "huge"):
        size = table.scale("least", 1, 1 if law == "heavy" else 8) * random.paretovariate(
            table.scale("tail", 0.7, 1.8)
        )
        return int(min(size, MAX_ENTITY, domain.rows / 3 + 1))
    low, high = {"none": (1e-9, 1e-9), "few": (0.005, 0.1), "some": (0.1, 0.6), "many": (0.5, 1)}.get(
        law, (1, 1)
    )
    # Whoever sends a short table usually has a duplicate in it.
    if random.random() >= max(table.scale("duplicated", low, high), (law != "none") * 1.5 / domain.rows):
        return 1
    return (
        2
        if law == "pairs"
        else 2 + geometric(random, table.scale("further", 0.05, 1) * (1 if law in ("few", "some") else 5))
    )


def _sources(table: Habits, count: int) -> list[int]:
    """The sources that hold an entity: all, a long list and a part of it, or lists that overlap."""
    random, overlap = (
        table.random,
        table.pick("overlap", ["all", "most", "part", "part", "some", "some", "little"]),
    )
    if overlap == "part":
        return [0] + [
            source for source in range(1, count) if random.random() < table.scale("part", 0.02, 0.8)
        ]
    low, high = {"all": (1, 1), "most": (0.7, 1), "some": (0.1, 0.7), "little": (0.005, 0.1)}[overlap]
    if random.random() < table.scale("shared", low, high):
        return sorted(
            random.sample(
                range(count), count if table.mostly("everywhere", 0.4) else random.randint(2, count)
            )
        )
    return [0 if random.random() < table.scale("first share", 0.4, 0.93) else random.randrange(1, count)]


def _disagreeing(record: Record, domain: Domain, share: float, earlier: list) -> Record:
    """With other values in the table's unreliable columns."""
    random, table, record = domain.random, domain.table, dict(record)
    for name, value in record.items():
        if not (value and domain.may_replace(name) and table.has(f"{name} unreliable", share)):
            continue
        if random.random() > table.scale(f"{name} disagrees", 0.4, 1.3):
            continue
        if re.search(r"\d\.\d", value) and table.has(f"{name} measured", 0.7):
            record[name] = re.sub(
                r"\d+\.\d+", lambda found: f"{float(found[0]) * random.lognormvariate(0, 0.6):.1f}", value
            )
        else:
            record[name] = random.choice(earlier)[0].get(name, "")
    return record


def _damaged(record: Record, domain: Domain, style: Habits, is_original: bool, earlier: list) -> Record:
    """With typos, blanks, wrong values, and values in the wrong column."""
    random, table, record = domain.random, domain.table, dict(record)
    # Some records are much worse than others.
    care = 0 if is_original else random.expovariate(1) if table.has("uneven", 0.5) else 1
    typos, blanks = care * table.rate("typos", domain.typo_rate, 0.93), table.rate("blanks", 0.35, 0.6)
    replaced = care * table.rate("replaced", 0.1, 0.3 if isinstance(domain, People | Arbitrary) else 0.08)
    for name, value in record.items():
        if name in COORDINATES:
            continue
        if earlier and random.random() < replaced and domain.may_replace(name):
            value = random.choice(earlier)[0].get(name, "")
        for _ in range(3):
            if random.random() >= min(typos * table.scale(f"{name} typos", 0.5, 2), 0.7):
                break
            mistyped = typo(random, value)
            if not domain.exact_digits or re.findall(r"\d+", mistyped) == re.findall(r"\d+", value):
                value = mistyped
        if (
            len(record) > 1
            and name not in domain.essential
            and (
                random.random() < blanks * (care if table.has("full originals", 0.4) else 1)
                or style.often(f"{name} blank", 0.9, 0.15)
            )
        ):
            value = table.keep(
                f"{name} placeholder", lambda value=value: value if random.random() < 0.04 else ""
            )
        record[name] = value
    names = [name for name in record if name not in COORDINATES]
    if len(names) > 1 and random.random() < care * table.rate("swapped columns", 0.15, 0.2):
        one, other = random.sample(names, 2)
        record[one], record[other] = record[other], record[one]
    if table.has("spills", 0.07) and names:
        target = table.keep(
            "spill target", lambda: next((name for name in domain.essential if name in names), names[0])
        )
        for name in names:
            if name != target and table.often("spilled", 0.7, 1):
                record[target], record[name] = f"{record.get(target, '')} {record[name]}", ""
    return {"text": " ".join(record.values())} if table.has("one column", 0.04) else record


def _with_extras(record: Record, domain: Domain, row: int) -> Record:
    """Adds columns that say nothing of the entity."""
    random, table = domain.random, domain.table
    if (
        len(record) < 3
        or isinstance(domain, Arbitrary)
        or not table.has("extras", 0.35 if isinstance(domain, People | Firms) else 0.15)
    ):
        return record
    extras = {
        "row_key": f"K{row * 7919 % 1_000_003:07}",
        "updated": str(some_day(random, EPOCH.year, 1500)),
        "batch": "current",
    }
    extras |= {
        "clerk": table.keep("clerks", lambda: domain.language.words(12))(),
        "note": " ".join(domain.word.some(0, 5)),
    }
    extras |= {
        "spent": f"{random.lognormvariate(3, 1):.2f}",
        "repeat": record.get(table.keep("repeated", lambda: random.choice(list(record))), ""),
    }
    extras |= {
        "item": table.keep("items", lambda: domain.language.words(500, 30))(),
        "agent": " ".join(
            table.keep(
                "agents", lambda: Zipf(random, 20, lambda _: [domain.given_name(), domain.surname()])
            )()
        ),
    }
    if table.has("sparse extras", 0.2):
        extras = {
            name: value if table.often(f"gives {name}", 0.7, 1) else "" for name, value in extras.items()
        }
    return record | domain.columns(extras, dict.fromkeys(extras, table.scale("extra share", 0.12, 0.6)))
