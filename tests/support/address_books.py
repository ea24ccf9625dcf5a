"""Short lists of people with real names, in which some share a home and some are entered twice."""

import datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tests.support.customers import GIVEN, NICKNAMES, ROADS, Maker
from tests.support.dedup import fit
from tests.support.fitting import labels

MORE_GIVEN = (
    "Ken Ana Ivan Lena Yuki Ali Eva Jan Kim Sam Tim Li Ola Uma Ben Amy Ines Kofi Sven Mia Nils Ravi Noor"
)
SURNAMES = (
    "Tanaka Okafor Horvat Fischer Haddad Smith Jones Patel Khan Nguyen Garcia Rossi Novak Kowalski Silva "
    "Chen Murphy Brown Wilson Taylor Andersson Dubois Meyer Ivanov Cohen Yilmaz Mensah Singh Lee Park Walker "
    "Evans Thompson Robinson Wright Hughes Edwards Green Hall Wood Harris Clarke Jackson Papadopoulos "
    "Fernandez"
)
STREETS = (
    "Mill Quarry Abbey Castle Park Dock Bridge Church Station High Victoria Manor Kings Queens Grove Elm Oak"
)
AREA_CODES = {"Leeds": "0113 496", "York": "01904 96", "Bath": "01225 96", "Hull": "01482 96"}
AREA_CODES |= {"Bristol": "0117 496", "Sheffield": "0114 496", "Leicester": "0116 496", "Reading": "0118 496"}
OPTIONAL = {"email": 0.7, "phone": 0.6, "born": 0.3, "city": 0.8, "postcode": 0.4}


class _Book(Maker):
    def __init__(self, seed):
        super().__init__(seed)
        self.streets, self.towns = STREETS.split(), self.sample(list(AREA_CODES), self.randint(2, 8))
        self.columns = [name for name, share in OPTIONAL.items() if self.chance(share)]
        self.splits_names, self.has_mobiles = self.chance(0.4), self.chance(0.5)

    def reachable(self, person):
        first, last = person["first"].lower(), person["last"].lower()
        user = self.choice(
            [f"{first}.{last}", f"{first}{self.randint(1, 99)}", f"{first}.{last[0]}", first[0] + last]
        )
        landline = f"{AREA_CODES[person['city']]} {self.randrange(1000):04}"
        return person | {
            "email": f"{user}@example.{self.choice(['com', 'org', 'net'])}",
            "phone": self.phone() if self.has_mobiles else landline,
        }

    def residents(self, count):
        """Most share a surname, and some a phone."""
        address, last, people = self.address(), self.choice(SURNAMES.split()), []
        for first in self.sample([*GIVEN, *MORE_GIVEN.split()], count):
            last = self.choice(SURNAMES.split()) if self.chance(0.25) else last
            born = datetime.date(1940, 1, 1) + datetime.timedelta(self.randrange(23_000))
            person = self.reachable({"first": first, "last": last, "born": str(born), **address})
            people.append(person | ({"phone": people[0]["phone"]} if people and self.chance(0.3) else {}))
        return people

    def again(self, person):
        record = person | ({"street": self.address()["street"]} if self.chance(0.1) else {})
        fresh = self.reachable(person)
        record |= {name: fresh[name] for name in ("email", "phone") if self.chance(0.15)}
        record |= {name: None for name in OPTIONAL if self.chance(0.15)}
        if self.chance(0.5):
            start, road = record["street"].rsplit(" ", 1)
            record["street"] = f"{start} {ROADS[road]}"
        if self.chance(0.5):
            record["first"] = NICKNAMES.get(
                record["first"], record["first"][: 1 if self.chance(0.2) else None]
            )
        return self.slipped(
            record, [name for name in ("first", "last", "street") * 2 if len(record[name]) > 2]
        )

    def written(self, person):
        first, last = person["first"], person["last"]
        name = {"first_name": first, "last_name": last} if self.splits_names else {"name": f"{first} {last}"}
        return name | {column: person[column] for column in ("street", *self.columns)}


def address_book(rows, seed=0):
    """About this many records, with each one's person and home. The first home holds two people."""
    make, entries = _Book(seed), []
    shared, repeated = make.uniform(0, 0.25), make.uniform(0.05, 0.5)
    while len(entries) < rows:
        home = len(entries)
        for person in make.residents(2 if not home or make.chance(shared) else 1):
            records = [person, *[make.again(person)] * make.chance(repeated)]
            entries += [(make.written(each), len(entries), home) for each in records]
    records, people, homes = zip(*entries, strict=True)
    return pa.Table.from_pylist(list(records)), np.array(people), np.array(homes)


class Mistakes(NamedTuple):
    """Counts of pairs."""

    housemates: int
    merged: int
    duplicates: int
    missed: int


def mistakes(books):
    counts = np.zeros(4, int)
    for table, people, homes in books:
        found, same, at_home = (
            np.triu(each[:, None] == each, 1) for each in (labels(fit(table)), people, homes)
        )
        counts += [each.sum() for each in (at_home & ~same, at_home & ~same & found, same, same & ~found)]
    return Mistakes(*counts.tolist())
