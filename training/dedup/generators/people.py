"""People, in households with twins and namesakes, who move, marry and go by nicknames."""

from training.dedup.generators.domain import Domain, Entity, Record, nicknames
from training.dedup.generators.habits import Habits
from training.dedup.generators.noise import misdated, respelled, some_day, written_date

COLUMNS = {"middle_name": 0.25, "date_of_birth": 0.65, "sex": 0.35, "email": 0.45, "phone": 0.35}
COLUMNS |= {"national_id": 0.22, "occupation": 0.15, "birthplace": 0.1, "age": 0.06}


class People(Domain):
    typo_rate = 0.5
    by_source = 0.35
    size_laws = (*Domain.size_laws, "all")

    def may_replace(self, column: str) -> bool:
        """Another given name means another person, unless a personal identifier says otherwise."""
        identified = any(self.table.has(f"has {name}", COLUMNS[name]) for name in ("national_id", "email"))
        return column not in ("first_name", "name") or identified or self.table.rate("replaced", 0.1) > 0.04

    def _person(self, first: str, last: str, address: Entity) -> Entity:
        table = self.table
        person = {"first": first, "last": last, "middle": self.given_name() if self.chance(0.8) else ""}
        person["born"] = some_day(self.random, 1935, table.pick("ages", [2000, 15_000, 25_000, 25_000]))
        person["sex"] = table.pick("sexes", ["MF", ["male", "female"], "12"])[sum(first.encode()) % 2]
        person["id"] = self.language.code(
            table.pick("id form", ["9999999", "999-99-9999", "AA999999A", "9999999999"])
        )
        person["job"] = table.keep("jobs", lambda: self.language.words(150))()
        person |= {"address": address, "phone": self.phone(address), "birthplace": self.town()["name"]}
        return person | {"email": self._email(first, last)}

    def _email(self, first: str, last: str) -> str:
        user = self.random.choice(
            [f"{first}.{last}"] * 3 + [first[0] + last, first + last[0], last, self.language.word()]
        )
        user += str(self.random.randint(1, 99)) * self.table.mostly("numbered emails", 0.5)
        host = self.table.keep(
            "hosts", lambda: self.language.words(self.table.scale("host count", 1, 3000))
        )()
        return f"{user}@{host}.example"

    def relatives_name(self, first: str) -> str:
        """The given name of someone who lives with `first`."""
        return self.given_name()

    def family(self) -> list[Entity]:
        table = self.table
        members = [head := self._person(self.given_name(), self.surname(), self.address())]
        if only_twins := table.has("only twins", 0.4):
            # A habit is settled when it is first asked for, so these replace the rates below.
            table.rate("households", 0.15, 1)
            table.scale("households mean", 0.01, 0.1)
            table.rate("housemates", 0)
        for _ in self.relatives("households", 1.5, 4, 0.75):
            last = self.surname() if table.often("housemates", 0.5) else head["last"]
            member = self._person(self.relatives_name(head["first"]), last, head["address"])
            member |= {name: head[name] for name in ("phone", "email") if table.often(f"shared {name}", 1)}
            if only_twins or table.often("twins", 0.3, 0.7):
                member |= {"born": head["born"], "birthplace": head["birthplace"]}
            elif table.often("juniors", 0.1, 0.3) and table.has(
                "has date_of_birth", COLUMNS["date_of_birth"]
            ):
                members.append(member | {"first": head["first"], "sex": head["sex"]})
                continue
            if all(member["first"] != other["first"] for other in members):
                members.append(member)
        namesakes = self.relatives("namesakes", 0.06, 0.5, 0.7)
        return members + [self._person(head["first"], head["last"], self.address()) for _ in namesakes]

    def _later(self, person: Entity) -> Entity:
        table, person = self.table, dict(person)
        if table.often("moves", 0.45, 0.5):
            person["address"] = self.address()
        if table.often("new phones", 0.4, 0.6):
            person["phone"] = self.phone(person["address"])
        if table.often("marriages", 0.12, 0.4):
            person["last"] = self.random.choice(["", "", person["last"] + "-"]) + self.surname()
        if table.often("new emails", 0.4, 0.6):
            person["email"] = self._email(person["first"], person["last"])
        if table.often("new jobs", 0.5):
            person["job"] = table.keep("jobs", list)()
        if table.often("wrong dates", 0.4, 0.6):
            person["born"] = misdated(self.random, person["born"])
        if table.often("middle as first", 0.06, 0.2) and person["middle"] and self.may_replace("name"):
            person["first"], person["middle"] = person["middle"], person["first"]
        if table.often("nicknames", 0.5, 0.6):
            person["first"] = self.random.choice(nicknames().get(person["first"], [person["first"][:4]]))
        if table.often("initials", 0.2, 0.4):
            person["first"] = person["first"][:1]
        person |= {
            name: respelled(self.random, person[name])
            for name in ("first", "last")
            if table.often("heard", 1, 0.25)
        }
        if table.often("swaps", 0.15, 0.5):
            person["first"], person["last"] = person["last"], person["first"]
        return person

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        person, table = entity if is_original else self._later(entity), self.table
        first, last = person["first"], person["last"]
        middle = person["middle"][:1] if table.mostly("middle initial", 0.6) else person["middle"]
        record = self.columns(
            {
                "middle_name": "" if style.often("drops middle", 0.6) else middle,
                "date_of_birth": str(person["born"].year)
                if table.has("birth year", 0.1)
                else written_date(person["born"], style, table),
                "sex": person["sex"],
                "email": person["email"],
                "phone": self.write_phone(person["phone"], style),
                "national_id": person["id"],
                "occupation": person["job"],
                "birthplace": person["birthplace"],
                "age": str(2025 - person["born"].year + (not is_original and self.chance(0.3))),
            },
            COLUMNS,
        )
        if self.layout(style).has("split name", 0.65):
            record |= {"first_name": first, "surname": last} | self.columns(
                {"full_name": f"{first} {middle} {last}"}, {"full_name": 0.08}
            )
        else:
            given = f"{first} {record.pop('middle_name', '')}"
            title = self.random.choice(["Mr ", "Ms ", "Dr "]) * style.often("titles", 0.6, 0.2)
            record["name"] = (
                f"{last}, {given}" if style.mostly("surname first", 0.15) else f"{title}{given} {last}"
            )
        if table.has("has address", 0.75):
            return record | self.write_address(person["address"], style)
        return record | self.columns({"city": person["address"]["street"]["town"]["name"]}, {"city": 0.75})
