"""Papers as they are cited, and songs, films and episodes as they are catalogued."""

import datetime

from training.dedup.generators.domain import Domain, Entity, Record
from training.dedup.generators.habits import Habits, geometric
from training.dedup.generators.language import Zipf
from training.dedup.generators.noise import abbreviated, initials, reworded, some_day, written_date


class Works(Domain):
    typo_rate = 0.2
    by_source = 0.55
    essential = ("title",)

    def person(self) -> list[str]:
        people = self.table.keep(
            "people",
            lambda: Zipf(
                self.random,
                self.rows * self.table.scale("crowd", 0.3, 20) + 10,
                lambda _: [self.given_name(), *[self.given_name()[0]] * self.chance(0.3), self.surname()],
                self.rows / 20 + 5,
            ),
        )
        return people()

    def write_people(self, people: list[list[str]], style: Habits) -> str:
        if style.mostly("shuffles people", 0.25):
            people = self.random.sample(people, len(people))
        if style.often("cuts people", 0.4, 0.5):
            people = people[: self.random.randint(1, len(people))]
        form = (style if self.table.has("name forms vary", 0.5) else self.table).prefers(
            "name form", range(5)
        )
        forms = (
            [
                " ".join(each),
                " ".join(each),
                f"{each[0]} {each[-1]}",
                f"{initials(each[:-1])} {each[-1]}",
                f"{each[-1]}, {each[0][0]}.",
            ]
            for each in people
        )
        return ", ".join(each[form] for each in forms)

    def write_title(self, words: list[str], style: Habits, is_original: bool) -> list[str]:
        if is_original:
            return words
        words = reworded(words, style, self.language, "title", self.table.scale("rewording", 0.02, 0.6))
        if style.often("cuts titles", 0.25):
            words = words[: self.random.randint((len(words) + 1) // 2, len(words))]
        if style.often("remarks", 0.4):
            words = words + self.table.keep("remark words", lambda: self.language.words(30, 1)).some(1, 3)
        return words


class Papers(Works):
    size_laws = ("none", "few", "some", "some", "many", "many", "heavy", "heavy", "huge")

    def _venue(self) -> list[str]:
        words = self.table.keep("venue words", lambda: self.language.words(80))
        make = lambda _: self.language.phrase(words, self.random.randint(2, 6))  # noqa: E731
        return self.table.keep(
            "venues", lambda: Zipf(self.random, self.table.scale("venue count", 3, 500), make)
        )()

    def _paper(self, title: list[str], authors: list[list[str]], year: int) -> Entity:
        page = self.random.randint(1, 900)
        paper = {
            "title": title,
            "authors": authors,
            "year": year,
            "venue": self._venue(),
            "volume": self.random.randint(1, 40),
        }
        return paper | {"pages": f"{page}-{page + self.random.randint(1, 30)}", "publisher": self.region()}

    def _title(self) -> list[str]:
        return self.language.phrase(self.word, max(2, round(self.random.gauss(7.5, 3))))

    def family(self) -> list[Entity]:
        random, table = self.random, self.table
        authors = [self.person() for _ in range(1 + geometric(random, 1.7))]
        papers = [
            first := self._paper(
                self._title(), authors, 2020 - random.randrange(table.pick("years", [5, 10, 30]))
            )
        ]
        if table.often("columns", 0.03, 0.5):
            title = table.keep("column titles", lambda: Zipf(random, 8, lambda _: self.word.some(1, 3)))()
            return [
                self._paper(title, authors[:1], first["year"] - at) | {"venue": first["venue"]}
                for at in range(random.randint(2, 7))
            ]
        for _ in self.relatives("teams", 0.8, 4, 0.95):
            team = [each for each in authors if self.chance(0.8)] + [self.person()] * self.chance(
                0.4
            ) or authors
            start = random.randrange(len(first["title"]))
            title = self._title()
            title[random.randrange(len(title)) : 0] = first["title"][start : start + random.randint(0, 5)]
            year = first["year"] + random.randint(-2, 2)
            if table.often("journal versions", 0.2, 0.6):
                title, team, year = (
                    first["title"] + self.word.some(0, 2),
                    authors,
                    first["year"] + len(papers),
                )
            papers.append(self._paper(title, team, year))
        return papers

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, venue, table = self.random, entity["venue"], self.table
        venue = style.prefers(
            "venue form",
            [
                venue,
                venue,
                [initials(venue)],
                [abbreviated(random, word) for word in venue if len(word) > 3],
                ["proceedings of the", f"{entity['volume']}th", *venue],
                [self.language.synonym(venue[0]), *venue[-1:]],
            ],
        )
        year = entity["year"] + random.choice([-1, 1]) * (
            not is_original and table.often("wrong years", 0.15, 0.4)
        )
        record = {
            "title": " ".join(self.write_title(entity["title"], style, is_original)),
            "authors": self.write_people(entity["authors"], style),
        }
        record |= {"venue": " ".join(venue), "year": str(year)} | {
            key: str(entity[key]) for key in ("pages", "volume", "publisher")
        }
        if not is_original and table.often("run-on titles", 0.15, 0.4):
            record["title"] = random.choice(
                [f"{record['title']} {record['venue']}", f"{record['authors'][-12:]} {record['title']}"]
            )
        if not is_original and table.often("stray authors", 0.08, 0.3):
            record["authors"] = self.write_people([self.person()], style)
        return self.columns(
            record,
            {"authors": 0.95, "venue": 0.85, "year": 0.85, "pages": 0.25, "volume": 0.2, "publisher": 0.15},
        )


class Media(Works):
    """An album's tracks and a show's episodes share all but a title and a number. Films have sequels."""

    def _title(self) -> list[str]:
        return self.language.phrase(self.word, 1 + geometric(self.random, 1.2) + self.chance(0.6))

    def _work(self) -> Entity:
        random = self.random
        work = {
            "title": self._title(),
            "set": self._title(),
            "maker": self.person(),
            "season": random.randint(1, 8),
            "number": random.randint(1, 14),
        }
        work |= {
            "cast": [self.person() for _ in range(1 + geometric(random, self.table.scale("cast", 0.3, 5)))],
            "day": some_day(random, 1960, 22_000),
        }
        work |= {
            "genre": self.table.keep("genres", lambda: self.language.words(20, 1)).some(1, 2),
            "length": random.lognormvariate(5.4, 0.3),
        }
        return work | {"summary": self.language.phrase(self.word, random.randint(8, 35))}

    def family(self) -> list[Entity]:
        works = [first := self._work()]
        if self.table.has("in sets", 0.55):
            shared = {key: first[key] for key in ("set", "maker", "season", "genre", "day")}
            for at in self.relatives("sets", 2, 15, 0.95):
                works.append(self._work() | shared | {"number": first["number"] + at + 1})
                if self.table.often("numbered titles", 0.2, 0.5):
                    works[-1]["title"] = [*first["title"], "part", str(at + 2)]
        for at in self.relatives("sequels", 0.2, 2):
            ending = self.random.choice([[str(at + 2)], ["II" + "I" * at], self.word.some(1, 3)])
            works.append(
                self._work()
                | {key: first[key] for key in ("maker", "cast", "genre") if self.chance(0.6)}
                | {"title": first["title"] + ending}
            )
        if self.table.has("has year", 0.7) and not self.table.rate("wrong years", 0.2, 0.4):
            editions = self.relatives("editions", 0.3, 3, 0.4)
            works += [first | {"day": first["day"] + datetime.timedelta(366 * (at + 1))} for at in editions]
        return works + [self._work() | {"title": first["title"]} for _ in self.relatives("remakes", 0.1, 1)]

    def write(self, entity: Entity, style: Habits, is_original: bool) -> Record:
        random, table, layout = self.random, self.table, self.layout(style)
        title = self.write_title(entity["title"], style, is_original)
        if not is_original and table.often("translations", 0.15, 0.4):
            title = list(map(self.language.synonym, title))
        year = entity["day"].year + random.choice([-1, 1]) * table.often("wrong years", 0.2, 0.4)
        seconds = entity["length"] + random.gauss(0, style.rate("length drift", 8))
        cast = random.sample(entity["cast"], 1) if table.has("one actor", 0.25) else entity["cast"]
        record = {
            "artist": self.write_people([entity["maker"]], style),
            "cast": self.write_people(cast, style),
            "album": " ".join(entity["set"]),
            "season": str(entity["season"]),
            "track": str(entity["number"]),
            "year": str(year)[2 * style.has("short years", 0.08) :],
            "released": written_date(entity["day"], style, table),
            "genre": " ".join(entity["genre"][: style.pick("genres", [1, 2])]),
            "length": (style if table.has("units vary", 0.3) else table).pick(
                "length form",
                [f"{seconds:.0f}", f"{seconds // 60:.0f}:{seconds % 60:02.0f}", f"{1000 * seconds:.0f}"],
            ),
            "summary": " ".join(reworded(entity["summary"], style, self.language, "summary", 2)),
        }
        in_sets = table.has("in sets", 0.55)
        chances = {
            "artist": 0.7,
            "cast": 0.6 - 0.5 * in_sets,
            "album": 0.7 * in_sets,
            "season": 0.35 * in_sets,
            "track": 0.8 * in_sets,
        }
        record = self.columns(
            record, chances | {"year": 0.7, "released": 0.15, "genre": 0.4, "length": 0.5, "summary": 0.12}
        )
        record = {name: value for name, value in record.items() if not style.has(f"lacks {name}", 0.12)}
        if name := style.pick("title holds", [""] * 10 + ["artist", "album", "track", "year"]):
            extra = [record.pop(name, "") if style.has("only in title", 0.5) else record.get(name, "")]
            title = extra + title if name in ("artist", "track") else title + extra
        if style.often("untitled", 0.6, 0.12):
            title = []
        return record | {layout.pick("title heading", ["title", "title", "name"]): " ".join(title)}
