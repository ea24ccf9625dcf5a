"""Products in variants, as catalogues and the sellers of a marketplace describe them."""

import re

from training.dedup.generators.domain import Domain, Entity, Record
from training.dedup.generators.habits import Habits, geometric, log_uniform
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import reworded

MODEL_FORMS = ("AA-999", "AAA-A999", "A9999", "AA99AA", "AAA999A", "9999A999", "AA-AA99A", "999999")
MODEL_FORMS += ("AAA-9999AA", "A99")
SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 30, 32, 50, 60, 64, 100, 120, 250, 500)
SIZES += (1.5, 2.5, 7.2, 2006, 2007, 2008)
COLUMNS = {"description": 0.4, "brand": 0.45, "model": 0.3, "price": 0.65, "category": 0.25, "weight": 0.15}


class Products(Domain):
    typo_rate = 0.12
    by_source = 0.65
    essential = ("title",)
    exact_digits = True

    def _category(self, _: int) -> Entity:
        category = {
            "nouns": self.word.some(1, 3),
            "unit": self.language.word(1)[:2] * self.chance(0.7),
            "price": log_uniform(self.random, 5, 900),
        }
        return category | {
            "terms": Zipf(self.random, log_uniform(self.random, 15, 300), lambda _: self.word(), 5)
        }

    def _brand(self, _: int) -> Entity:
        name = [self.language.word() for _ in range(1 + self.chance(0.2))]
        categories = self.table.keep(
            "categories",
            lambda: Zipf(
                self.random, self.rows * self.table.scale("breadth", 0.01, 1) + 2, self._category, 10
            ),
        )
        series = Zipf(
            self.random,
            log_uniform(self.random, 1, 30),
            lambda _: (categories(), self.language.code(self.random.choice(MODEL_FORMS))),
        )
        return {"name": name, "series": series}

    def _colour(self) -> str:
        return self.table.keep("colours", lambda: self.language.words(14))()

    def _blurb(self, category: Entity) -> list[str]:
        length = int(self.table.scale("blurb", 5, 60) * self.random.uniform(0.3, 1.5))
        return self.language.phrase(
            lambda: f"{self.random.choice(SIZES)}" if self.chance(0.1) else category["terms"](), length, 0.15
        )

    def _product(self) -> Entity:
        table, random = self.table, self.random
        brand = table.keep(
            "brands",
            lambda: Zipf(
                random,
                self.rows * table.scale("brand share", 0.02, 2) + 2,
                self._brand,
                table.scale("brand head", 1, 50),
            ),
        )()
        category, code = brand["series"]()
        product = {"brand": brand["name"], "category": category, "blurb": self._blurb(category)}
        product["model"] = code[:2] + re.sub(r"\d", lambda _: random.choice("0123456789"), code[2:])
        product["line"] = [
            random.choice([self.word, self.language.word])() for _ in range(random.choice([0, 1, 1, 2]))
        ]
        product["terms"] = [
            category["terms"]() for _ in range(1 + geometric(random, table.scale("terms", 0.7, 4)))
        ]
        product["size"] = random.choice(SIZES) if table.often("sizes", 1, 0.9) else None
        product["colour"] = self._colour() if table.often("coloured", 1, 0.9) else ""
        return product | {
            "price": category["price"] * random.lognormvariate(0, 0.6),
            "weight": log_uniform(random, 0.1, 40),
        }

    def _variant(self, base: Entity) -> Entity:
        random, variant, model = self.random, dict(base), base["model"]
        change = (
            self.table.prefers("variants", ["colour", "size", "terms", "line", "model", "accessory"])
            if self.chance(0.5)
            else random.choice(["colour", "size", "terms", "model"])
        )
        if change == "model" and not self.table.has("model numbers", 0.65):
            change = "size"
        if change == "colour":
            base["colour"] = base["colour"] or self._colour()
            return variant | {
                "colour": (colour := self._colour()),
                "model": model + colour[:2].upper() if self.chance(0.5) else model[:-1] + colour[0].upper(),
            }
        if change == "size":
            base["size"], variant["size"] = base["size"] or random.choice(SIZES), random.choice(SIZES)
        elif change == "terms":
            variant["terms"] = [*base["terms"][1:], base["category"]["terms"]()]
        elif change == "line":
            variant["line"] = [*base["line"][:-1], self.word()]
        elif change == "accessory":
            other = self._product()
            return other | {
                "brand": random.choice([base, other])["brand"],
                "terms": [*other["terms"][:1], "for", *base["line"], model],
            }
        digits = [at for at, mark in enumerate(model) if mark.isdigit()]
        for at in random.sample(digits, min(random.choice([1, 1, 2, 3]), len(digits))):
            model = model[:at] + random.choice("0123456789".replace(model[at], "")) + model[at + 1 :]
        variant["blurb"] = [
            base["category"]["terms"]() if self.chance(0.1) else word for word in base["blurb"]
        ]
        return variant | {
            "model": model,
            "price": base["price"] * random.lognormvariate(0, 0.3),
            "weight": base["weight"] * random.choice([1, 1.2]),
        }

    def family(self) -> list[Entity]:
        products = [self._product()]
        for _ in self.relatives("families", 0.8, 4, 0.92):
            products.append(self._variant(self.random.choice(products)))
        keys = ["line", "terms", "size", "colour"] + ["model"] * self.table.has("model numbers", 0.65)
        return list({str([product[key] for key in keys]): product for product in products}.values())

    def _title(self, product: Entity, style: Habits, strength: float) -> list[str]:
        category, random = product["category"], self.random
        size = (
            [f"{product['size']}{style.prefers('unit gap', ['', ' '])}{category['unit']}"]
            if product["size"]
            else []
        )
        words = reworded(
            [*product["line"], *product["terms"], *category["nouns"]], style, self.language, "title", strength
        )
        for _ in range(geometric(random, strength * style.rate("more terms", 5, 0.8))):
            words.insert(random.randint(0, len(words)), random.choice(product["blurb"] or words))
        for name, part in (("size", size), ("colour", product["colour"].split())):
            if random.random() >= strength * style.rate(f"drops {name}", 0.5):
                words = part + words if style.mostly(f"{name} first", 0.3) else words + part
        if self.table.has("model numbers", 0.65) and random.random() >= strength * style.rate(
            "drops model", 0.6
        ):
            model = self._model(product, style, strength)
            words = [model, *words] if style.mostly("model first", 0.5) else [*words, model]
        if random.random() < strength * style.rate("own codes", 0.6, 0.5):
            words.append(self.language.code(random.choice(MODEL_FORMS)))
        return (
            words if random.random() < strength * style.rate("drops brand", 0.5) else product["brand"] + words
        )

    def _model(self, product: Entity, style: Habits, strength: float) -> str:
        model = product["model"].replace("-", style.prefers("dash", ["-", "", "-", " "]))
        if self.random.random() < strength * style.rate("model endings", 0.3):
            return self.random.choice(
                [
                    model + self.language.code("AA"),
                    model + "/" + self.language.code("A"),
                    re.sub("[A-Z]+$", "", model),
                ]
            )
        return model

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        table, random, category = self.table, self.random, entity["category"]
        strength = table.scale("rewording", 0.1, 2.5) * (0.3 if is_original else 1)
        title = " ".join(self._title(entity, style, strength))
        blurb = reworded(entity["blurb"], style, self.language, "blurb", strength)
        if style.has("own blurbs", 0.5):
            blurb = [word for word in blurb if self.chance(0.3)] + self._blurb(category)[
                : int(style.scale("blurb", 2, 40))
            ]
        drift = random.gauss(0, table.scale("price drift", 0.02, 0.4)) * (
            not is_original and table.mostly("drifts", 0.75)
        )
        record = {
            "description": " ".join([title] * style.has("repeats title", 0.3) + blurb),
            "model": self._model(entity, style, strength),
        }
        record |= {
            "brand": " ".join(entity["brand"]) + " inc" * style.often("legal brands", 0.6, 0.3),
            "price": f"{entity['price'] * 2.718**drift:.2f}",
        }
        record["category"] = " ".join(
            map(self.language.synonym, category["nouns"])
            if style.has("own categories", 0.4)
            else category["nouns"]
        )
        error = random.lognormvariate(0, 0.4) if style.often("own weights", 2) else 1
        record["weight"] = f"{entity['weight'] * error:.1f}"
        if not table.has("model numbers", 0.65):
            del record["model"]
        return (self.columns(record, COLUMNS) if table.has("has details", 0.8) else {}) | {"title": title}


class Listings(Products):
    """Sellers pad their titles with search terms, and copy each other."""

    size_laws = ("some", "many", "many", "all", "all", "all", "heavy")
    by_source = 0.0

    def __init__(self, *args) -> None:
        super().__init__(*args)
        # A habit is settled by whoever first asks for it, so these replace the chances in `Products`.
        self.table.has("model numbers", 0.25)
        self.table.rate("families", 0.5, 0.9)
        self._sellers = [Habits(self.random) for _ in range(30)]
        self._padding = self.language.words(self.table.scale("padding", 30, 3000))

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, table, seller = self.random, self.table, self.random.choice(self._sellers)
        earlier = entity.setdefault("titles", [])
        if earlier and table.often("copying", 0.6, 0.9):
            words = reworded(random.choice(earlier), seller, self.language, "copy", 0.5)
        else:
            words = self._title(entity, seller, table.scale("rewording", 0.6, 3))
        for _ in range(geometric(random, table.scale("padded", 0.3, 3))):
            extra = random.choice(
                [self._padding, self._padding, entity["category"]["terms"], self.language.word]
            )()
            words = [extra, *words] if self.chance(0.3) else [*words, extra]
        earlier.append(words)
        price = f"{entity['price'] * random.lognormvariate(0, 0.2):.2f}"
        return {"title": " ".join(words)} | self.columns(
            {"price": price, "brand": " ".join(entity["brand"])}, {"price": 0.2, "brand": 0.15}
        )
