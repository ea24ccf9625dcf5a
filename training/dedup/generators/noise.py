"""The ways in which one value comes to be written differently."""

import datetime
from random import Random

from training.dedup.generators.habits import Habits
from training.dedup.generators.language import Language

DATE_FORMS = (
    "%Y-%m-%d",
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%Y%m%d",
    "%d %b %Y",
    "%B %d, %Y",
    "%d.%m.%Y",
    "%d/%m/%y",
)
SOUND_ALIKES = [("c", "k"), ("k", "c"), ("s", "z"), ("ph", "f"), ("f", "ph"), ("i", "y"), ("y", "ie")]
SOUND_ALIKES += [("ee", "ea"), ("ll", "l"), ("l", "ll"), ("n", "nn"), ("t", "tt"), ("o", "ou"), ("m", "rn")]


def typo(random: Random, text: str) -> str:
    if len(text) < 2:
        return text
    at, kind = random.randrange(len(text)), random.random()
    if text[at].isdigit():
        letter, kind = random.choice("0123456789"), kind * 0.6 if kind < 0.85 else kind - 0.15
    else:
        letter = random.choice("aeiou" if text[at] in "aeiou" else "abcdefghiklmnoprstuvwy")
    if kind < 0.4:
        return text[:at] + letter + text[at + 1 :]
    if kind < 0.55:
        return text[:at] + text[at + 1 : at + 2] + text[at] + text[at + 2 :]
    if kind < 0.75:
        return text[:at] + text[at + 1 :]
    if kind < 0.9:
        return text[:at] + random.choice([letter, letter, text[at], " "]) + text[at:]
    return text.replace(*random.choice([pair for pair in SOUND_ALIKES if pair[0] in text] or [("e", "a")]), 1)


def respelled(random: Random, text: str) -> str:
    """As one who heard it might write it."""
    for _ in range(random.choice([1, 1, 1, 2, 2, 3])):
        text = typo(random, text)
    return text


def abbreviated(random: Random, word: str) -> str:
    if len(word) < 5:
        return word
    if random.random() < 0.7:
        return word[: random.randint(3, min(6, len(word) - 1))]
    return word[0] + "".join(letter for letter in word[1:-1] if letter not in "aeiou")[:2] + word[-1]


def initials(words: list[str]) -> str:
    return "".join(word[0] for word in words if word)


def reworded(words: list[str], style: Habits, language: Language, name: str, strength: float) -> list[str]:
    """Drops, replaces, shortens, joins and moves words, at this source's rates for the named text."""
    random, kept = style.random, []
    strength *= random.expovariate(1)
    drop, swap, shorten, join = (
        strength * style.rate(f"{name} {habit}", high)
        for habit, high in (("drops", 0.5), ("synonyms", 0.25), ("shortens", 0.15), ("joins", 0.08))
    )
    for word in words:
        if random.random() < min(drop, 0.6):
            continue
        if word.isalpha() and random.random() < swap:
            word = language.synonym(word)
        elif word.isalpha() and random.random() < shorten:
            word = abbreviated(random, word)
        if kept and random.random() < join:
            kept[-1] += word
        else:
            kept.append(word)
    if len(kept) > 1 and random.random() < strength * style.rate(f"{name} moves", 1.5):
        start, middle, end = sorted(random.randint(0, len(kept)) for _ in range(3))
        kept[start:end] = kept[middle:end] + kept[start:middle]
    return kept or words


def written_date(day: datetime.date, style: Habits, table: Habits) -> str:
    return day.strftime((style if table.has("dates vary", 0.25) else table).prefers("date form", DATE_FORMS))


def some_day(random: Random, first_year: int, days: float) -> datetime.date:
    return datetime.date(first_year, 1, 1) + datetime.timedelta(random.randrange(int(days)))


def misdated(random: Random, day: datetime.date) -> datetime.date:
    kind = random.randrange(5)
    if kind == 0 and day.day <= 12:
        return day.replace(month=day.day, day=day.month)
    if kind == 1:
        return day.replace(month=1, day=1)
    return day + datetime.timedelta(
        random.choice([-1, 1]) * random.choice([1, 2, 10, 30, 31, 365, 365, 3652])
    )
