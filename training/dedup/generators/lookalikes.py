"""Things whose letters agree far more than the things do: relatives, and texts from one template."""

from difflib import SequenceMatcher
from random import Random

from training.dedup.generators.domain import EPOCH, Domain, Entity, Record, nicknames
from training.dedup.generators.habits import Habits, log_uniform
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import some_day, written_date
from training.dedup.generators.people import People


class Neighbours(People):
    """People with short given names, which often resemble a relative's, and phones on one exchange."""

    by_source = 0.15
    size_laws = ("none", "few", "some", "some", "some", "many", "many", "pairs")

    def __init__(self, random: Random, rows: int) -> None:
        super().__init__(random, rows)
        usual, short = self.given_name, [name for name in nicknames() if len(name) <= 5]
        known, brief = random.uniform(0.2, 0.9), random.uniform(0.3, 0.9)

        def name(_: int) -> str:
            if not self.chance(brief):
                return usual()
            return (
                random.choice(short) if self.chance(known) else self.language.word(2)[: random.randint(3, 4)]
            )

        self.given_name = Zipf(random, log_uniform(random, 80, 5000), name, log_uniform(random, 10, 60))
        # Most of these tables have households, and few have nothing but twins.
        self.table.has("only twins", 0.15)
        self.table.rate("households", 1, 0.9)
        self.table.scale("households mean", 0.05, 1.5)
        self.table.has("has address", 0.9)
        self.table.has("has date_of_birth", 0.4)
        self.table.has("has phone", 0.6)
        self.table.has("has email", 0.6)
        # Or a different phone, which most relatives have, would outweigh an equal name.
        for change in ("new phones", "new emails", "nicknames"):
            self.table.rate(change, 0.7, 0.9)
        # A short name that is spelled by ear is another name.
        self.table.rate("heard", 0.1, 0.25)

    def may_replace(self, column: str) -> bool:
        return column not in ("first_name", "name")

    def relatives_name(self, first: str) -> str:
        names = self.given_name.some(1, self.table.pick("names tried", [1, 4, 12]))
        unrelated = [
            name
            for name in names
            if name != first
            and name not in nicknames().get(first, ())
            and first not in nicknames().get(name, ())
        ]
        return max(unrelated or names, key=lambda name: SequenceMatcher(None, name, first).ratio())

    def phone(self, address: Entity) -> str:
        town, free = address["street"]["town"], self.table.pick("free digits", [3, 3, 4, 4, 7])
        digits = town.setdefault("exchange", self.language.code("9999999"))[free:] + self.language.code(
            "9" * free
        )
        return f"{town['dial']} {digits[:3]} {digits[3:]}"


class Documents(Domain):
    """Long texts. Different ones share a letterhead, a disclaimer or a form, and copies are edited."""

    typo_rate = 0.3
    by_source = 0.2
    size_laws = ("none", "none", "few", "few", "some", "some", "many", "heavy")
    essential = ("body",)

    def _passage(self, length: float) -> list[str]:
        table = self.table
        vocabulary = table.keep(
            "vocabulary",
            lambda: self.language.words(table.scale("words", 1000, 50_000), table.scale("head", 1, 1000)),
        )
        return self.language.phrase(vocabulary, round(length), table.pick("particles", [0, 0.2, 0.35]))

    def _template(self, _: int = 0) -> Entity:
        """Fixed passages, with room for a document's own words between them."""
        random, table = self.random, self.table
        length = table.scale("length", 45, 500) * random.lognormvariate(0, table.scale("lengths", 0.02, 0.4))
        share = table.keep("shared", lambda: random.uniform(0.1, 0.65)) * random.uniform(0.7, 1)
        parts = table.pick("layout", [(1, 0), (1, 0), (0, 1), (1, 1), (1, 1, 1, 1)])
        return {
            "fixed": [self._passage(length * share * part / sum(parts)) for part in parts],
            "gap": length * (1 - share) / (len(parts) - 1),
            "author": f"{self.given_name()} {self.surname()}",
        }

    def _document(self, template: Entity) -> Entity:
        body = list(template["fixed"][0])
        for passage in template["fixed"][1:]:
            body += self._passage(template["gap"] * self.random.uniform(0.8, 1.2)) + passage
        day = some_day(self.random, EPOCH.year, self.table.scale("days", 5, 2000))
        return {"body": body, "title": self.word.some(2, 8), "author": template["author"], "day": day}

    def family(self) -> list[Entity]:
        table = self.table
        if table.has("all templated", 0.35) or table.often("templated", 0.8, 0.5):
            count = table.pick("template count", [1, 1, 3, 20])
            return [
                self._document(table.keep("templates", lambda: Zipf(self.random, count, self._template))())
            ]
        template = self._template()
        return [self._document(template) for _ in range(1 + len(self.relatives("series", 0.8, 3)))]

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, table, body = self.random, self.table, entity["body"]
        if not is_original:
            edited = table.scale("edited", 0.01, 0.2) * random.uniform(0, 1.5)
            body = [self._passage(1)[0] if self.chance(edited) else word for word in body]
            if table.often("cuts", 0.6):
                body = body[: round(len(body) * random.uniform(0.5, 1))]
            if table.often("new openings", 0.6):
                opening = self._passage(len(body) * random.uniform(0, 0.2))
                body = opening + body[len(opening) * self.chance(0.5) :]
        details = {
            "title": " ".join(entity["title"]),
            "author": entity["author"],
            "date": written_date(entity["day"], style, table),
        }
        return {"body": " ".join(body)} | self.columns(details, dict.fromkeys(details, 0.2))
