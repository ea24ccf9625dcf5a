"""Generated tables as a business keeps them, full of records that share much and are not one entity."""

import datetime
from random import Random

import numpy as np
import pyarrow as pa

from tests.support.people import SYLLABLES, mistyped

NICKNAMES = {"William": "Bill", "Robert": "Bob", "Elizabeth": "Liz", "Margaret": "Peggy", "James": "Jim"}
NICKNAMES |= {"Katherine": "Kate", "Michael": "Mike", "Jennifer": "Jenny", "Thomas": "Tom", "Susan": "Sue"}
NICKNAMES |= {"Anthony": "Tony", "Rebecca": "Becky", "Edward": "Ted", "Daniel": "Dan", "Joseph": "Joe"}
OTHER_NAMES = (
    "John Jane Mary Emma Olivia Noah Liam Ava Sofia Amir Priya Wei Fatima Omar Chloe Grace Harry Lucy Ian "
    "Hugo Nina Oscar Ruby Ella Leo Aisha Raj Mei José Zoë Karl Paula Simon Helen Ruth"
)
GIVEN = [*NICKNAMES, *OTHER_NAMES.split()]
ROADS = {"Street": "St", "Road": "Rd", "Lane": "Ln", "Avenue": "Ave"}
DATE_FORMS = ("%d/%m/%Y", "%d/%m/%Y", "%Y-%m-%d", "%d %b %Y", "%d/%m/%y")
PLACEHOLDERS = {"email": "noemail@example.com", "phone": "00000000000", "born": "01/01/1900"}


class Maker(Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.surnames, self.streets, self.towns = ([self.word() for _ in range(n)] for n in (300, 30, 12))

    def word(self):
        return "".join(self.choices(SYLLABLES, k=3)).title()

    def chance(self, share):
        return self.random() < share

    def address(self):
        town = self.choice(self.towns)
        street = f"{self.randint(1, 140)} {self.choice(self.streets)} {self.choice(list(ROADS))}"
        return {"street": street, "city": town, "postcode": f"{town[:2].upper()}{self.randint(1000, 9999)}"}

    def phone(self):
        return f"07{self.randrange(10**9):09}"

    def person(self, first, last):
        born = datetime.date(1940, 1, 1) + datetime.timedelta(self.randrange(23_000))
        email = f"{first}.{last}{self.randint(1, 99)}@{self.choice(['post', 'mail'])}.example".lower()
        return {"first": first, "last": last, "email": email, "phone": self.phone(), "born": born}

    def household(self):
        """A fifth are families, who often share an email or a phone. Some have twins."""
        last, address = self.choice(self.surnames), self.address()
        names = self.sample(GIVEN, self.choices([1, 2, 3], [8, 1, 1])[0])
        head, *others = (self.person(first, last) | address for first in names)
        shared = {"email": 0.5, "phone": 0.5, "born": 0.08}
        return [
            head,
            *(each | {name: head[name] for name in shared if self.chance(shared[name])} for each in others),
        ]

    def returning(self, person):
        record = person | (self.address() if self.chance(0.18) else {})
        fresh = self.person(person["first"], person["last"])
        record |= {name: fresh[name] for name in ("email", "phone") if self.chance(0.15)}
        if self.chance(0.4):
            record["first"] = NICKNAMES.get(record["first"], record["first"])
            start, road = record["street"].rsplit(" ", 1)
            record["street"] = f"{start} {ROADS[road]}"
        if self.chance(0.07):
            record["first"], record["last"] = record["last"], record["first"]
        return self.slipped(record, ("first", "last", "street"))

    def slipped(self, record, names):
        slips = {name: (self.random(), self.randrange(4), self.randrange(26)) for name in names}
        return record | {name: mistyped(record[name], *slips[name]) for name in names if self.chance(0.08)}

    def typed(self, person):
        record = person | {"born": person["born"].strftime(self.choice(DATE_FORMS))}
        if self.chance(0.2):
            record["phone"] = "+44 " + record["phone"][1:]
        return record | {
            name: self.choice([None, word]) for name, word in PLACEHOLDERS.items() if self.chance(0.15)
        }

    def table(self, entities, write, duplicates):
        counts = self.choices([1, 2, 3], [60, 28, 12] if duplicates else [1, 0, 0], k=len(entities))
        rows = [(at, write(each, copy)) for at, each in enumerate(entities) for copy in range(counts[at])]
        self.shuffle(rows)
        return pa.Table.from_pylist([row for _, row in rows]), np.array([entity for entity, _ in rows])


def customers(households, seed=0, duplicates=True):
    """Families, twins, moves, nicknames, swapped names, placeholders, and dates in four forms."""
    make = Maker(seed)
    everyone = [person for _ in range(households) for person in make.household()]
    return make.table(
        everyone, lambda each, copy: make.typed(make.returning(each) if copy else each), duplicates
    )


def orders(households, seed=0):
    """Customers, with columns that change from one row of theirs to the next."""
    (table, entity), make = customers(households, seed), Maker(seed + 1)
    clerks = [f"{first} {make.word()}" for first in GIVEN[:12]]
    days = [str(datetime.date(2020, 1, 1) + datetime.timedelta(day)) for day in range(900)]
    for name, values in {"clerk": clerks, "item": make.surnames, "day": days}.items():
        table = table.append_column(name, pa.array(make.choices(values, k=len(table))))
    return table, entity


def branches(firms, seed=0, duplicates=True):
    """Shops. A chain's branches share a name, a trade and a site."""
    make, shops = Maker(seed), []
    for _ in range(firms):
        name, trade = make.word(), make.choice(make.streets)
        firm = {"name": f"{name} {trade}", "trade": trade, "site": f"www.{name}.example"}
        count = make.choices([1, 2, 8], [88, 9, 3])[0]
        shops += [firm | make.address() | {"phone": make.phone()} for _ in range(count)]
    return make.table(shops, lambda each, _: make.slipped(each, list(each)), duplicates)


def products(models, seed=0, duplicates=True):
    """Long titles, from which a copy drops words. Some models come in several colours, at one price."""
    make, goods = Maker(seed), []
    for _ in range(models):
        words = [make.choice(make.towns), *make.sample(make.streets, 3), *make.sample(make.surnames, 2)]
        price = make.randrange(500, 90_000) / 100
        colours = make.sample(
            ["black", "white", "orange", "green", "silver"], make.choices([1, 3], [9, 1])[0]
        )
        goods += [([*words, colour], price) for colour in colours]

    def listed(good, copy):
        title = " ".join(word for word in good[0] if not (copy and make.chance(0.05)))
        return make.slipped({"title": title, "price": None if make.chance(0.3) else good[1]}, ["title"])

    return make.table(goods, listed, duplicates)


def vintages(wines, seed=0, duplicates=True):
    """Wines, some of which come in several years."""
    make, bottles = Maker(seed), []
    for _ in range(wines):
        wine = {"name": f"{make.word()} {make.word()}", "estate": make.choice(make.surnames)}
        wine["region"] = make.choice(make.towns)
        years = make.sample(range(1995, 2020), make.choices([1, 2, 6], [85, 10, 5])[0])
        bottles += [wine | {"year": year} for year in years]
    return make.table(bottles, lambda each, _: make.slipped(each, ("name", "estate")), duplicates)
