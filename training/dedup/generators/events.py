"""Payments, of which some recur; and tables of arbitrary columns, whose meaning only the table can show."""

import datetime
from collections.abc import Callable

from training.dedup.generators.domain import EPOCH, Domain, Entity, Record
from training.dedup.generators.habits import Habits, log_uniform
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import reworded, some_day, written_date


class Payments(Domain):
    """A copy comes from an overlapping export, or from the other bank, days later and less a fee."""

    typo_rate = 0.05
    by_source = 0.6
    size_laws = ("none", "few", "few", "some", "some", "pairs")
    essential = ("date", "amount", "payee", "memo", "description")
    exact_digits = True

    def _payee(self, _: int) -> Entity:
        if self.table.mostly("people", 0.4):
            names = [*self.given_name.some(1, 3), self.surname()]
            words = [name[0] if self.table.often("initials", 1.2) else name for name in names]
        else:
            words = [
                self.language.word(),
                *self.table.keep("trades", lambda: self.language.words(30)).some(0, 2),
            ]
        return {
            "words": words,
            "category": self.region(),
            "usual": self.random.lognormvariate(3.5, self.table.scale("range", 0.3, 2)),
        }

    def _payment(self, payee: Entity, day: datetime.date, amount: float) -> Entity:
        reference = self.language.code(self.table.pick("reference form", ["999999", "A9A99A99", "INV-99999"]))
        purpose = self.table.keep("purposes", lambda: self.language.words(8)).some(
            0, self.table.pick("purpose words", [0, 1, 2])
        )
        words = payee["words"] + purpose + [reference] * self.table.often("references", 1, 0.5)
        return {
            "payee": payee,
            "words": words,
            "day": day,
            "amount": amount,
            "reference": reference,
            "second": self.random.randrange(86_400),
        }

    def family(self) -> list[Entity]:
        random, table = self.random, self.table
        payee = table.keep(
            "payees",
            lambda: Zipf(
                random, self.rows * table.scale("payee share", 0.05, 30) + 3, self._payee, self.rows / 30 + 2
            ),
        )()
        day, amount = (
            some_day(random, EPOCH.year, table.scale("days", 7, 1500)),
            payee["usual"] * random.lognormvariate(0, 0.8),
        )
        payments = [
            first := self._payment(
                payee, day, round(amount, -1) + 10 if table.often("round sums", 0.5) else amount
            )
        ]
        period, is_fixed = random.choice([7, 14, 30.4, 30.4, 30.4, 91]), self.chance(0.8)
        for at in self.relatives("recurring", 0.25, 25, 0.75):
            amount = first["amount"] * (1 if is_fixed else random.lognormvariate(0, 0.1))
            payments.append(self._payment(payee, day + datetime.timedelta(round(period * (at + 1))), amount))
            payments[-1]["words"] = first["words"] if self.chance(0.9) else payments[-1]["words"]
        return payments

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, table = self.random, self.table
        day, amount, words = entity["day"], entity["amount"], entity["words"]
        text = " ".join(words)
        if not is_original and table.has("other bank", 0.8 if table.has("has sources", 0) else 0.15):
            day += datetime.timedelta(round(random.expovariate(1 / table.scale("delay", 0.3, 8))))
            amount *= 1 + random.gauss(0, table.scale("fee", 0.002, 0.06)) * table.often("fees", 2, 0.6)
            ending = table.keep("endings", lambda: self.language.words(5)).some(0, 1)
            text = " ".join(reworded(words, style, self.language, "memo", 0.5) + ending)[
                : table.pick("width", [12, 16, 20, 99, 99])
            ]
        date = (
            f"{day} {datetime.timedelta(seconds=entity['second'])}"
            if table.has("timed", 0.12)
            else written_date(day, style, table)
        )
        record = self.columns(
            {"category": entity["payee"]["category"], "reference": entity["reference"]},
            {"category": 0.2, "reference": 0.15},
        )
        return record | {
            "date": date,
            "amount": f"{amount:.2f}",
            table.pick("heading", ["payee", "memo", "description"]): text,
        }


class Arbitrary(Domain):
    """Relatives inherit some columns and differ in the rest. Copies differ in any, but seldom in those."""

    def __init__(self, *args) -> None:
        super().__init__(*args)
        is_wide = self.chance(0.35)
        width = round(log_uniform(self.random, *((10, 40) if is_wide else (3, 10))))
        self._makers = {f"c{at}": self._maker() for at in range(width)}
        self._own = self.random.sample(list(self._makers), self.random.choice([1, 1, 2, width // 2]))
        self._blank_share = self.chance(0.6 if is_wide else 0.2) * self.random.uniform(0.2, 0.75)
        if not is_wide or self.chance(0.4):
            self._makers["key"] = self.random.choice(
                [self.language.words(1e6, 1e4), lambda: " ".join(self.word.some(2, 4))]
            )

    def _maker(self) -> Callable[[], str]:
        random = self.random
        words, pattern = (
            self.language.words(log_uniform(random, 2, 50_000), 8),
            "".join(random.choices("A999", k=random.randint(3, 10))),
        )
        scale, decimals, days = (
            log_uniform(random, 3, 1e5),
            random.choice([0, 0, 1, 2]),
            log_uniform(random, 300, 20_000),
        )
        return random.choice(
            [
                words,
                words,
                words,
                lambda: " ".join(words.some(1, 4)),
                lambda: self.language.code(pattern),
                lambda: f"{scale * random.lognormvariate(0, 1):.{decimals}f}",
                lambda: str(some_day(random, 1970, days)),
                lambda: str(random.randint(1990, 2020)),
            ]
        )

    def _value(self, name: str) -> str:
        may_lack = name != "key" and name not in self._own[:1]
        return "" if may_lack and self.chance(self._blank_share) else self._makers[name]()

    def family(self) -> list[Entity]:
        first = {name: self._value(name) for name in self._makers}
        relatives = [
            first | {name: self._makers[name]() for name in self._own}
            for _ in self.relatives("relatives", 0.6, 4, 0.5)
        ]
        return list({str(each): each for each in [first, *relatives]}.values())

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        volatile = [name for name in entity if name not in self._own and name != "key" and not is_original]
        return entity | {
            name: self._value(name) for name in volatile if self.table.often(f"new {name}", 0.5, 0.2)
        }
