"""Generated tables in which different things look alike. Each gives its records and their entities."""

import datetime

import numpy as np
import pyarrow as pa

from tests.support.customers import GIVEN, ROADS, Maker


def _table(entities):
    """From the records of each entity."""
    rows = [record for records in entities for record in records]
    return pa.Table.from_pylist(rows), np.repeat(np.arange(len(entities)), list(map(len, entities)))


def dwellings(streets, each, seed=0, form="Flat {unit}, {house} {street}", copies=0.2):
    """The flats of some buildings or, with another `form`, the houses of some streets."""
    make, homes = Maker(seed), []
    for _ in range(streets):
        place, street = make.address(), f"{make.word()} {make.choice(list(ROADS))}"
        house = make.randint(1, 150)
        for unit in range(1, each + 1):
            line = form.format(
                unit=unit, letter=chr(64 + unit), house=house, next=house + 2 * unit, street=street
            )
            start, road = line.rsplit(" ", 1)
            lines = [line, *[f"{start} {ROADS[road]}".upper()] * make.chance(copies)]
            homes.append(
                [{"address": text, "city": place["city"], "postcode": place["postcode"]} for text in lines]
            )
    return _table(homes)


def relatives(homes, seed=0, shared=("born",), with_ids=False):
    """People, some entered twice. The first ten rows are five pairs at one address, alike in `shared`."""
    make, people = Maker(seed), []
    for home in range(homes):
        address, pair = make.address(), []
        for first in make.sample(GIVEN, 2 if home < 5 else 1):
            person = make.person(first, pair[0]["last"] if pair else make.choice(make.surnames))
            record = {"first": first, "last": person["last"], "born": str(person["born"]), **address}
            record |= {"sex": "MF"[GIVEN.index(first) % 2]} | {name: pair[0][name] for name in shared if pair}
            pair.append(record | ({"member_id": str(make.randrange(10**8, 10**9))} if with_ids else {}))
        for record in pair:
            again = home >= 5 and make.chance(0.15)
            people.append([record, *[make.slipped(record, ("first", "last", "street", "city") * 3)] * again])
    return _table(people)


def sister_firms(groups, seed=0):
    """The first ten rows are five pairs of firms that share a name's stem and an office, but not a tax id."""
    make, firms = Maker(seed), []
    for group in range(groups):
        stem, office = make.word(), make.address() | {"phone": make.phone()}
        for trade in make.sample(["Holdings", "Freight", "Estates", "Services"], 2 if group < 5 else 1):
            firm = {"name": f"{stem} {trade} Ltd", "tax_id": f"GB{make.randrange(10**8, 10**9)}", **office}
            again = make.slipped(firm | {"name": f"{stem} {trade} Limited"}, ["street"])
            firms.append([firm, *[again] * (group >= 5 and make.chance(0.2))])
    return _table(firms)


def company_names(count, seed=0):
    """One column. A fifth of the names come again with `and` for `&`, and `Limited` for `Ltd`."""
    make, firms = Maker(seed), []
    for at in range(count):
        name = f"{make.word()} {make.choice(['& ' + make.word(), 'Foods', 'Motors'])} Ltd"
        again = name.replace("&", "and").replace("Ltd", "Limited")
        firms.append([{"name": text} for text in [name, again][: 1 + (at % 5 == 0)]])
    return _table(firms)


def payments(others, seed=0, repeated=0.1):
    """Twelve rents and twelve subscriptions, then other payments. Some were exported twice."""
    make, start = Maker(seed), datetime.date(2024, 1, 1)
    paid = [
        (start.replace(month=month, day=day), payee, amount)
        for day, payee, amount in [(1, "Northgate Homes rent", 875.0), (17, "Cloudreel plan", 8.99)]
        for month in range(1, 13)
    ]
    for _ in range(others):
        day = start + datetime.timedelta(make.randrange(365))
        paid.append((day, make.choice(make.surnames[:80]), round(make.lognormvariate(3, 1), 2)))
    records = [{"date": str(day), "payee": payee, "amount": amount} for day, payee, amount in paid]
    return _table([[record] * (1 + make.chance(repeated)) for record in records])


def unlike_sources(count, seed=0):
    """Everyone twice: in one source by parts, and in the other as a name and an address."""
    make, people = Maker(seed), []
    for _ in range(count):
        parts = {"first": make.choice(GIVEN), "last": make.word(), **make.address()}
        whole = {
            "name": f"{parts['first']} {parts['last']}",
            "address": "{street}, {city} {postcode}".format(**parts),
        }
        blank, slipped = dict.fromkeys([*parts, *whole]), make.slipped(whole, list(whole))
        people.append([blank | parts | {"source": "crm"}, blank | slipped | {"source": "shop"}])
    return _table(people)
