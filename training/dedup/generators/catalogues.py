"""Tidy lists of items, some of which come in variants that differ in one attribute and nothing else."""

from training.dedup.generators.domain import Domain, Entity, Record
from training.dedup.generators.habits import Habits

SIZES = (1, 2, 4, 5, 8, 10, 16, 20, 32, 50, 64, 75, 100, 250, 500, 750)
COLUMNS = {"maker": 0.55, "group": 0.45, "price": 0.5, "sku": 0.1}


class Catalogue(Domain):
    """Copies are typed again by hand. They have slips and gaps, but no synonyms."""

    typo_rate = 0.3
    by_source = 0.15
    essential = ("name", "year", "size", "finish", "edition")
    exact_digits = True

    def _attribute(self) -> tuple[str, str]:
        table = self.table
        name = table.pick("attribute", ["year", "year", "size", "finish", "finish", "edition"])
        if name == "finish":
            return name, table.keep(
                "finishes", lambda: self.language.words(table.scale("finishes count", 3, 30), 10)
            )()
        if name == "size":
            return name, f"{self.random.choice(SIZES)}{table.pick('unit', ['', 'g', ' ml', 'gb'])}"
        latest, span = 2024 if name == "year" else 12, table.scale("span", 5, 60) if name == "year" else 11
        return name, str(latest - int(self.random.uniform(0, span)))

    def family(self) -> list[Entity]:
        table = self.table
        terms = table.keep("terms", lambda: self.language.words(table.scale("term count", 30, 3000), 30))
        words = terms.some(0, table.pick("term limit", [0, 2, 5]))
        words += [
            self.language.word() if table.mostly("coined", 0.6) else self.word()
            for _ in range(self.random.randint(1, 3))
        ]
        item = {"words": words, "price": self.random.lognormvariate(3.5, 1), "group": self.region()}
        item["maker"] = table.keep(
            "makers", lambda: self.language.words(table.scale("maker count", 8, 2000), 20)
        )()
        variants = {}
        for _ in range(1 + len(self.relatives("variants", 0.7, 5, 0.9))):
            price = item["price"] * (
                1 if table.mostly("one price", 0.6) else self.random.lognormvariate(0, 0.2)
            )
            attribute = self._attribute()
            variants[attribute] = item | {
                "attribute": attribute,
                "price": price,
                "sku": self.language.code("AA99999"),
            }
        return list(variants.values())

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        table, (name, value), words = self.table, entity["attribute"], entity["words"]
        if not is_original:
            words = [word for word in words if not table.often("drops words", 0.2, 0.5)] or words
        record = {key: entity[key] for key in ("maker", "group", "sku")} | {"price": f"{entity['price']:.2f}"}
        record = self.columns(record, COLUMNS)
        if table.has("own column", 0.7 if name == "year" else 0.35):
            return record | {"name": " ".join(words), name: value}
        value = "" if not is_original and table.often("drops attribute", 0.1, 0.3) else value
        return record | {
            "name": " ".join([value, *words] if table.has("attribute first", 0.2) else [*words, value])
        }
