"""What every kind of table is made of."""

import datetime
from abc import ABC, abstractmethod
from functools import cache
from random import Random
from typing import Any

from nicknames import NickNamer

from training.dedup.generators.habits import Habits, geometric, log_uniform
from training.dedup.generators.language import Language, Zipf

Entity = dict[str, Any]
Record = dict[str, str]

ROADS = {
    "Street": "St",
    "Road": "Rd",
    "Avenue": "Ave",
    "Lane": "Ln",
    "Drive": "Dr",
    "Court": "Ct",
    "Boulevard": "Blvd",
}
EPOCH = datetime.date(2020, 1, 1)


@cache
def nicknames() -> dict[str, list[str]]:
    return {name: sorted(short) for name, short in sorted(NickNamer().nickname_lookup.items())}


class Domain(ABC):
    """Makes one table's entities and writes their records. `table` holds what is true of the whole table."""

    typo_rate = 0.4  # the most that a value is mistyped
    size_laws = ("none", "few", "few", "some", "some", "some", "many", "many", "pairs", "heavy")
    by_source = 0.45  # the chance that the table is made of sources without duplicates
    essential: tuple[str, ...] = ()  # columns that are seldom blank
    exact_digits = False  # whether numbers are never mistyped

    def __init__(self, random: Random, rows: int) -> None:
        self.random, self.rows = random, rows
        self.table, self.language = Habits(random), Language(random)
        english = random.sample(list(nicknames()), 1000) if random.random() < 0.7 else []
        self.given_name = Zipf(
            random,
            log_uniform(random, 80, 5000),
            lambda rank: (
                english[rank] if rank < len(english) and random.random() < 0.8 else self.language.word(2)
            ),
            log_uniform(random, 4, 60),
        )
        self.surname = Zipf(
            random,
            log_uniform(random, 400, 100_000),
            lambda _: random.choice(english) if english and random.random() < 0.06 else self.language.word(),
            log_uniform(random, 5, 300),
        )
        self.word = self.language.words(log_uniform(random, 2000, 60_000), log_uniform(random, 5, 100))
        self.region = Zipf(random, log_uniform(random, 2, 60), lambda _: self.language.word())
        self.town = Zipf(random, log_uniform(random, 1, 3000), self._town, log_uniform(random, 1, 20))
        self._street_name = self.language.words(log_uniform(random, 100, 20_000), 30)
        self.street = Zipf(random, rows * log_uniform(random, 0.03, 30) + 5, self._street, rows / 10 + 3)

    @abstractmethod
    def family(self) -> list[Entity]:
        """Some entities that have much in common, or just one."""

    @abstractmethod
    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        """One record, in a source's style. An original has none of the changes that time brings."""

    def may_replace(self, column: str) -> bool:
        """Whether a copy may hold an altogether wrong value there."""
        return column not in self.essential

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def relatives(self, name: str, share: float, mean: float, present: float = 0.8) -> range:
        """One for each further member of a family."""
        has_any = self.table.often(name, share, present)
        return range(
            has_any * (1 + geometric(self.random, self.table.scale(f"{name} mean", mean / 10, mean)))
        )

    def columns(self, record: Record, chances: dict[str, float]) -> Record:
        """Leaves out the columns that this table lacks."""
        return {
            name: value
            for name, value in record.items()
            if self.table.has(f"has {name}", chances.get(name, 1))
        }

    def layout(self, style: Habits) -> Habits:
        """The habits that decide a record's columns. They are usually the table's, and not its source's."""
        return style if self.table.has("unlike columns", 0.12) else self.table

    def _town(self, _: int) -> Entity:
        name = " ".join(self.language.word() for _ in range(1 + self.chance(0.2)))
        position = (
            self.random.gauss(45, 4),
            self.random.gauss(self.table.pick("meridian", [-90, 5, 110]), 8),
        )
        return {
            "name": name,
            "region": self.region(),
            "dial": self.language.code("099"),
            "position": position,
        }

    def _street(self, _: int) -> Entity:
        name = (
            f"{self.random.randint(1, 99)}th"
            if self.table.often("numbered streets", 0.4, 0.4)
            else self._street_name()
        )
        town, pattern = self.town(), self.table.pick("postcode form", ["99999", "9999", "AA9 9AA", "A9A 9A9"])
        postcode = self.language.code(pattern)
        if self.table.has("wide postcodes", 0.4):
            postcode = town.setdefault("postcode", postcode)
        return {"name": name, "road": self.random.choice(list(ROADS)), "town": town, "postcode": postcode}

    def address(self) -> Entity:
        unit = self.random.randint(1, 30) if self.table.often("units", 0.5, 0.5) else None
        return {
            "street": self.street(),
            "number": int(log_uniform(self.random, 1, self.table.scale("house", 100, 20_000))),
            "unit": unit,
        }

    def phone(self, address: Entity) -> str:
        return f"{address['street']['town']['dial']} {self.language.code('999 9999')}"

    def write_phone(self, phone: str, style: Habits) -> str:
        return style.prefers(
            "phone form", [phone, phone, phone.replace(" ", "-"), "+44 " + phone[1:], phone, phone[4:]]
        )

    def write_address(self, address: Entity, style: Habits) -> Record:
        street, layout = address["street"], self.layout(style)
        road = style.prefers("road form", [street["road"], street["road"], ROADS[street["road"]]])
        if self.table.has("no roads", 0.15) or style.often("drops road", 0.2, 0.3):
            road = ""
        unit = ""
        if address["unit"] and (address.get("keeps unit") or not style.often("drops unit", 0.5)):
            label = (style if self.table.has("unit words vary", 0.3) else self.table).prefers(
                "unit word", ["Flat", "Apt", "Unit", "Suite"]
            )
            unit = f"{label} {address['unit']}"
        number, name = str(address["number"]), f"{street['name']} {road}"
        if style.often("directions", 0.6, 0.15):
            name += " " + self.random.choice([*"NSEW", f"near {self._street_name()} {road}"])
        line = f"{name} {number}" if self.table.has("number last", 0.15) else f"{number} {name}"
        full = f"{unit}, {line}" if self.table.has("unit first", 0.6) else f"{line} {unit}"
        place = {
            "city": street["town"]["name"],
            "postcode": street["postcode"],
            "state": street["town"]["region"],
        }
        if style.often("other town", 0.3, 0.3):
            place["city"] = self.random.choice(
                [self.language.synonym(place["city"]), place["city"] + " city"]
            )
        place = self.columns(place, {"city": 0.75, "postcode": 0.65, "state": 0.3})
        return layout.pick(
            "address layout",
            [
                {"address": full, **place},
                {"street": full, **place},
                {"address": full, **place},
                {"house_number": number, "street": name, "flat": unit, **place},
                {"address": line, "flat": unit, **place},
                {"address": ", ".join([full, *place.values()])},
            ],
        )
