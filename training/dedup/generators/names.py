"""Lists of named things, and of places, in which many names differ by a word or a number."""

import math

from training.dedup.generators.domain import Domain, Entity, Record
from training.dedup.generators.habits import Habits, log_uniform
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import initials, respelled


class Titles(Domain):
    """One column, as in an encyclopaedia: a proper name, words for its type, and perhaps a qualifier."""

    typo_rate = 0.08
    by_source = 0.8
    size_laws = ("none", "few", "few", "few", "some", "some", "many")
    essential = ("title",)
    exact_digits = True

    def _type(self) -> list[str]:
        words = self.table.keep(
            "type words", lambda: self.language.words(self.table.scale("type word count", 4, 200), 1)
        )
        make = lambda _: words.some(1, self.table.pick("type length", [1, 2, 2, 3, 5]))  # noqa: E731
        return self.table.keep(
            "types",
            lambda: Zipf(
                self.random,
                self.table.scale("type count", 3, 300),
                make,
                self.table.scale("type head", 0.1, 3),
            ),
        )()

    def _place(self) -> str:
        return self.table.keep(
            "places", lambda: self.language.words(self.table.scale("place count", 100, 30_000), 20)
        )()

    def _proper(self) -> list[str]:
        form = (
            self.table.pick("proper form", range(7))
            if self.table.mostly("one form", 0.6) and self.chance(0.7)
            else self.random.randrange(6)
        )
        return [
            lambda: [self.language.word()],
            lambda: [self._place()],
            lambda: [self.given_name(), self.surname()],
            lambda: [self._place(), self.word()],
            lambda: self.language.phrase(self.word, self.random.randint(2, 4)),
            lambda: [self.surname(), self.language.word()],
            lambda: [self.surname(), self._number()],
        ][form]()

    def _number(self) -> str:
        return self.language.code(
            self.random.choice(["9", "99", "999", "A-99", "A9", "AA-9", "A999", "9999"])
        )

    def _thing(self) -> Entity:
        table = self.table
        thing = {
            "year": [str(self.random.randint(1950, 2020))] * table.often("dated", 4, 0.25),
            "proper": self._proper(),
            "mark": [],
        }
        thing["type"] = self._type() if table.mostly("typed", 0.8) else []
        return thing | {
            "qualifier": [self._place()] * table.often("qualified", 0.4),
            "type first": table.often("types first", 0.6),
        }

    def family(self) -> list[Entity]:
        things, random = [first := self._thing()], self.random
        for at in self.relatives("series", 0.7, 6, 0.95):
            change = (
                self.table.prefers("series of", ["mark", "type", "qualifier", "word"])
                if self.chance(0.5)
                else random.choice(["mark", "type", "qualifier", "word", "word"])
            )
            if first["year"] and self.chance(0.8):
                things.append(first | {"year": [str(int(first["year"][0]) + at + 1)]})
            elif change == "word":
                things.append(
                    first
                    | {"proper": [*first["proper"][: max(len(first["proper"]) - 1, 1)], self._proper()[-1]]}
                )
            elif change == "mark":
                first["mark"] = first["mark"] or [self._number()] * self.chance(0.6)
                things.append(
                    first | {"mark": [random.choice([str(at + 2), "II" + "I" * (at % 2), self._number()])]}
                )
            else:
                first[change] = first[change] or [self._place()] * (
                    change == "qualifier" and self.chance(0.7)
                )
                things.append(first | {change: self._type() if change == "type" else [self._place()]})
        return list({self._text(thing): thing for thing in things}.values())

    def _text(self, thing: Entity) -> str:
        name = thing["proper"] + thing["mark"]
        return " ".join(
            thing["year"]
            + (thing["type"] + name if thing["type first"] else name + thing["type"])
            + thing["qualifier"]
        )

    def _renamed(self, thing: Entity) -> Entity:
        random, proper, kind = self.random, thing["proper"], thing["type"]
        at = random.randrange(len(proper))
        changes = [
            {"qualifier": [] if thing["qualifier"] else [self._place()]},
            {"qualifier": thing["qualifier"] + random.choice([self._type(), [self.region()]])},
            {"type": [] if kind else self._type()},
            {"type": random.choice([self._type(), [*kind[:-1], *map(self.language.synonym, kind[-1:])]])},
            {"type": random.choice([self._type()[:1] + kind, kind[1:]])},
            {
                "type first": not thing["type first"],
                "proper": [self.language.particle()] * self.chance(0.5) + proper,
            },
            {
                "proper": [
                    *proper[:at],
                    random.choice([self.word, self.surname, self.language.particle])(),
                    *proper[at:],
                ]
            },
            {
                "proper": proper[:at] + proper[at + 1 :]
                if len(proper) > 1 and proper[at].isalpha()
                else proper
            },
            {
                "proper": [
                    *proper[:at],
                    respelled(random, proper[at]) if proper[at].isalpha() else proper[at] + "A",
                    *proper[at + 1 :],
                ]
            },
            {
                "proper": random.choice([[initials(proper)], ["".join(proper)], [proper[0][0], *proper[1:]]])
                if len(proper) > 1
                else proper
            },
            {
                "proper": [*proper[:at], self.word(), *proper[at + 1 :]]
                if self.chance(0.5)
                else self._proper()
            },
            {},
        ]
        weights = self.table.keep("renamings", lambda: [random.gammavariate(0.8, 1) for _ in changes])
        return thing | random.choices(changes, weights)[0]

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        if not is_original:
            entity = self._renamed(self._renamed(entity) if self.table.often("twice", 0.6, 1) else entity)
        return {"title": self._text(entity)}


class Places(Domain):
    """Names with coordinates. Far places share a name, and near ones a part of it."""

    typo_rate = 0.1
    by_source = 0.6
    essential = ("name",)

    def _place(self, name: list[str], near: tuple[float, float], degrees: float) -> Entity:
        position = [centre + self.random.gauss(0, degrees) for centre in near]
        return {
            "name": name,
            "position": position,
            "region": self.region(),
            "size": log_uniform(self.random, 100, 1e6),
            "type": self._affix(),
        }

    def _affix(self) -> str:
        return self.table.keep("affixes", lambda: self.language.words(15, 1))()

    def family(self) -> list[Entity]:
        spread = self.table.scale("spread", 0.02, 10)
        centre = self.town()["position"] if self.table.has("clustered", 0.6) else (20, 10)
        name = [self._affix()] * self.chance(0.15) + [
            self.language.word() for _ in range(1 + self.table.often("long names", 1))
        ]
        places = [first := self._place(name, centre, spread)]
        places += [self._place(name, centre, 3 * spread) for _ in self.relatives("homonyms", 0.15, 2, 0.6)]
        for _ in self.relatives("suburbs", 0.3, 2):
            places.append(
                self._place([self._affix(), *name], first["position"], spread / 30)
                | {"region": first["region"]}
            )
        return places

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        name, random, table = entity["name"], self.random, self.table
        if not is_original and table.often("spellings", 0.4, 0.9):
            name = [
                *name[:-1],
                self.language.synonym(name[-1]) if self.chance(0.3) else respelled(random, name[-1]),
            ]
        if style.often("qualifies", 1.5, 0.5):
            name = [
                *name,
                style.prefers(
                    "qualifier",
                    [
                        entity["region"],
                        entity["region"],
                        entity["type"],
                        f"{entity['region']} {self.language.synonym(entity['region'])}",
                    ],
                ),
            ]
        record = self.columns(
            {
                "region": entity["region"],
                "type": entity["type"],
                "population": f"{entity['size'] * random.lognormvariate(0, 0.05):.0f}",
            },
            {"region": 0.25, "type": 0.2, "population": 0.15},
        )
        error = (
            table.scale("spread", 0.02, 10)
            * table.scale("error", 1e-4, 1e-2)
            * math.exp(random.gauss(0, 1.2))
        )
        latitude, longitude = (
            round(axis + random.gauss(0, error), style.pick("decimals", [3, 4, 6]))
            for axis in entity["position"]
        )
        if not style.often("unlocated", 1, 0.5):
            record |= {
                "latitude": str(latitude),
                "longitude": str(-longitude if style.often("wrong sign", 0.03, 0.2) else longitude),
            }
        return record | {"name": " ".join(name)}
