"""Firms with branches and sister firms; their addresses; and mentions of a few large organisations."""

from training.dedup.generators.domain import Domain, Entity, Record
from training.dedup.generators.habits import Habits, geometric, log_uniform
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import abbreviated, initials, reworded, typo

LEGAL_FORMS = (
    ("Ltd", "Limited"),
    ("Inc", "Incorporated"),
    ("Corp", "Corporation"),
    ("Co", "Company"),
    ("LLC", "L.L.C."),
    ("GmbH",),
    ("BV", "B.V."),
    ("SA",),
)
COLUMNS = {"phone": 0.5, "website": 0.2, "tax_id": 0.2, "trade": 0.45, "contact": 0.1, "employees": 0.1}


class Firms(Domain):
    typo_rate = 0.25
    essential = ("name", "company")

    def _trade(self) -> str:
        return self.table.keep(
            "trades", lambda: self.language.words(self.table.scale("trade count", 8, 400))
        )()

    def _name(self) -> list[str]:
        random = self.random
        stem = random.choice(
            [
                [self.language.word()],
                [self.surname()],
                [self.word(), self.word()],
                [self.word(), self.language.word()],
                [self.surname(), "&", self.surname()],
                [self.given_name(), self.surname()],
                [self.language.code("AAA")],
                [self.town()["name"], self.word()],
            ]
        )
        return stem + [self._trade() for _ in range(random.choice([0, 1, 1, 1, 2]))]

    def _firm(self, name: list[str], address: Entity) -> Entity:
        form = (
            self.random.choice(LEGAL_FORMS[: self.table.pick("forms", [1, 3, 8])])
            if self.table.mostly("legal", 0.55)
            else ("",)
        )
        firm = {
            "name": name,
            "form": form,
            "address": address,
            "phone": self.phone(address),
            "trade": self._trade(),
        }
        firm |= {
            "tax_id": self.language.code(
                self.table.pick("tax form", ["99-9999999", "AA999999999", "99999999"])
            )
        }
        firm |= {
            "contact": f"{self.given_name()} {self.surname()}",
            "employees": log_uniform(self.random, 1, 3000),
        }
        return firm | {"website": f"www.{''.join(name[:2]).replace('&', '')}.example"}

    def family(self) -> list[Entity]:
        table = self.table
        firms = [head := self._firm(self._name(), self.address())]
        for _ in self.relatives("chains", 0.3, 6, 0.6) if table.has("has address", 0.75) else ():
            address = self.address()
            name = head["name"] + [address["street"]["town"]["name"]] * table.often("named branches", 1, 0.4)
            firms.append(self._firm(name, address) | {key: head[key] for key in ("form", "trade", "website")})
        for _ in self.relatives("sisters", 0.3, 2):
            ending = self.random.choice([self._trade(), self._trade(), self.word(), str(len(firms) + 1)])
            name = [*head["name"][: max(len(head["name"]) - 1, 1)], ending]
            sister = self._firm(name, head["address"] if table.mostly("one office", 0.7) else self.address())
            shared = {
                key: head[key]
                for key in ("form", "phone", "website", "contact")
                if table.mostly(f"sisters' {key}", 0.6)
            }
            firms += [sister | shared] * all(name != firm["name"] for firm in firms)
        for _ in self.relatives("tenants", 0.2, 3, 0.6):
            firms.append(
                self._firm(self._name(), head["address"])
                | ({"phone": head["phone"]} if table.often("switchboard", 0.6) else {})
            )
        return firms

    def _write_name(self, firm: Entity, style: Habits, is_original: bool) -> str:
        words, form = firm["name"], style.prefers("long forms", [firm["form"][0], firm["form"][-1]])
        if not is_original:
            stem, rest = (
                words[:1],
                reworded(words[1:], style, self.language, "name", self.table.scale("renaming", 0.2, 2)),
            )
            words = stem + (rest[:-1] if style.often("cuts name", 0.4) else rest)
            if style.often("adds words", 0.4):
                words = self.random.choice(
                    [
                        [*words, self._trade()],
                        ["the", *words],
                        [*words, firm["address"]["street"]["town"]["name"]],
                    ]
                )
            if len(words) > 2 and style.often("acronyms", 0.1, 0.3):
                words = [initials(words)]
            if style.often("turns name", 0.2, 0.3):
                words = words[1:] + words[:1]
            form = "" if style.often("drops form", 0.7) else self.random.choice(firm["form"])
        name = " ".join([*words, form])
        return name.replace("&", "and") if style.mostly("spells and", 0.3) else name

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        table, firm = self.table, dict(entity)
        if not is_original:
            fresh = self._firm(firm["name"], self.address())
            rates = {"address": 0.1, "phone": 0.3, "trade": 1.2, "contact": 0.6, "employees": 0.3}
            firm |= {key: fresh[key] for key, high in rates.items() if table.often(f"new {key}", high, 0.6)}
        record = {key: firm[key] for key in ("website", "tax_id", "contact")}
        record["trade"] = (
            self.language.synonym(firm["trade"]) if style.has("own trades", 0.2) else firm["trade"]
        )
        record |= {"phone": self.write_phone(firm["phone"], style), "employees": str(int(firm["employees"]))}
        record = self.columns(record, COLUMNS) if table.has("has details", 0.85) else {}
        record[table.pick("heading", ["name", "company"])] = self._write_name(firm, style, is_original)
        if table.has("has address", 0.75):
            return record | self.write_address(firm["address"], style)
        return record | self.columns({"city": firm["address"]["street"]["town"]["name"]}, {"city": 0.4})


class Mentions(Firms):
    """An organisation's name beside the details of something that it did, or inside a line of free text."""

    size_laws = ("heavy", "heavy", "huge", "huge", "many")
    by_source = 0.0

    def family(self) -> list[Entity]:
        firms = [self._firm(self._name() + [self._trade()] * self.chance(0.3), self.address())]
        for _ in self.relatives("namesakes", 0.2, 1):
            firms.append(self._firm([self.word(), *firms[0]["name"][1:]], self.address()))
        for firm in firms:
            firm["spellings"] = Zipf(
                self.random,
                self.table.scale("spellings", 2, 200),
                lambda rank, firm=firm: self._spelling(firm, rank),
                self.table.scale("usual", 0.01, 1),
            )
            firm["staff"] = Zipf(
                self.random,
                self.table.scale("staff", 10, 5000),
                lambda _: [self.given_name(), self.surname()],
                10,
            )
            firm["topics"] = Zipf(self.random, log_uniform(self.random, 3, 100), self._topic)
            firm["sites"] = Zipf(self.random, log_uniform(self.random, 1, 12), lambda _: self.town(), 0.5)
            firm["units"] = Zipf(
                self.random,
                log_uniform(self.random, 1, 20),
                lambda _: [self._trade() for _ in range(self.random.randint(1, 3))],
                1,
            )
        return firms

    def _topic(self, _: int) -> str:
        make = self.table.pick(
            "topic form", [lambda _: self.language.code("A99A"), lambda _: self.language.word()]
        )
        return self.table.keep("topics", lambda: Zipf(self.random, 500, make, 10))()

    def _spelling(self, firm: Entity, rank: int) -> str:
        name = self._write_name(firm, self.table, rank == 0)
        return typo(self.random, name) if rank and self.chance(0.5) else name

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, table, name, site = self.random, self.table, entity["spellings"](), entity["sites"]()
        if table.has("one line", 0.3):
            unit = [
                table.prefers("unit word", ["department", "dept", "centre", "lab"]),
                "of",
                *entity["units"](),
            ]
            street, home = entity["address"]["street"], entity["address"]["street"]["town"]
            parts = {
                "unit": " ".join(unit),
                "name": name,
                "street": f"{entity['address']['number']} {street['name']} {street['road']}",
            }
            parts |= {
                "town": home["name"],
                "region": random.choice([home["region"], abbreviated(random, home["region"])]),
                "postcode": street["postcode"],
                "country": table.keep("countries", lambda: self.language.words(6, 0.5))(),
            }
            return {
                "affiliation": ", ".join(
                    text
                    for part, text in parts.items()
                    if part == "name" or table.often(f"gives {part}", 1, 0.9)
                )
            }
        staff = [entity["staff"]() for _ in range(1 + geometric(random, table.scale("team", 0.3, 8)))]
        topics = dict.fromkeys(
            entity["topics"]() for _ in range(1 + geometric(random, table.scale("breadth", 0.3, 6)))
        )
        record = {
            "people": "; ".join(" ".join(person) for person in staff),
            "topics": " ".join(topics),
            "city": site["name"],
        }
        record |= {
            "year": str(random.randint(1990, 2024)),
            "subject": " ".join(self.language.phrase(self.word, 6)),
        }
        record = self.columns(
            record, {"people": 0.55, "topics": 0.55, "city": 0.35, "year": 0.15, "subject": 0.2}
        )
        if table.has("located", 0.3) and not table.often("unlocated", 0.8, 0.9):
            record |= {"latitude": f"{site['position'][0]:.4f}", "longitude": f"{site['position'][1]:.4f}"}
        return record | {table.pick("heading", ["name", "company"]): name}


class Dwellings(Domain):
    """Addresses alone: the flats of a building, and the houses of a street."""

    typo_rate = 0.15
    essential = ("address", "street", "flat", "house_number")
    exact_digits = True

    def family(self) -> list[Entity]:
        home, table = self.address() | {"unit": None, "keeps unit": True}, self.table
        home["street"] = self._street(0)
        if flats := len(self.relatives("flats", 2, 10, 0.7)):
            labels = table.prefers("unit labels", [range(1, 99), "ABCDEFGHJKLMNP", range(101, 199)])
            return [home | {"unit": label} for label in labels[: flats + 1]]
        step, houses = table.pick("step", [1, 2, 2]), len(self.relatives("houses", 2, 10))
        return [home | {"number": home["number"] + step * at} for at in range(houses + 1)]

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        return self.write_address(
            entity, style if is_original else self.table.keep("rewriter", lambda: Habits(self.random))
        )
