"""Whether the first row of a grid is a record, which would be lost if it were taken for the header."""

import re
from collections import Counter
from itertools import chain, pairwise

from isopleth.algorithms.tables import headings, numbers, text
from isopleth.algorithms.tables.profile import MIN_PROSE_WORDS
from isopleth.algorithms.tables.text_kinds import given_names

_ROWS_COMPARED = 30
# A cell with fewer digits may be a heading, such as `sha256`.
_MIN_DIGITS = 4
# A lone column's name is seldom this long, and a line of a log seldom shorter.
_MIN_LINE_WORDS = 4
_MIN_KNOWN_NAMES = 1 / 4
_LINK = re.compile(r"\w@\w|://")
_YEAR = re.compile(r"(?:19|20)\d\d")


def is_record(row: list[str], below: list[list[str]]) -> bool:
    """True if it holds only numbers; or if more of its cells are like those below them than are unlike."""
    is_lone = not any(cell.strip() for each in (row, *below) for cell in each[1:])
    if is_lone and _is_written_like(row[0].strip(), [each[0].strip() for each in below]):
        return True
    below = below[:_ROWS_COMPARED]
    recurs, row = not set(row).isdisjoint(chain(*below)), [cell.strip() for cell in row]
    if all(map(numbers.NUMBER_LIKE.fullmatch, filter(None, row))):
        return True
    min_words = _MIN_LINE_WORDS if len(row) == 1 else MIN_PROSE_WORDS
    # The usual header, of words that do not recur, needs no closer look.
    if not recurs and all(_form(cell, min_words) in ("word", None) for cell in row):
        return False
    columns = [[other[at].strip() for other in below if at < len(other)] for at in range(len(row))]
    # `lead` counts the cells that are like their columns, less those that are unlike them.
    is_series, lead = _is_series(row), 0
    for cell, column in zip(row, columns, strict=True):
        forms = Counter(filter(None, (_form(value, min_words) for value in column)))
        form, usual = _form(cell, min_words), forms.most_common(1)[0][0] if forms else None
        # The list of given names is short and English, so it knows only some of a column of people.
        if form == "person" and forms[form] >= _MIN_KNOWN_NAMES * forms.total() > 0:
            usual = form
        if not below and form == "number":
            usual = form
        if form is None or usual is None:
            continue
        if form == usual == "number":
            is_year = _YEAR.fullmatch(cell) and not any(map(_YEAR.fullmatch, column))
            lead += not (is_series or is_year)
        elif usual == "number" or (form in ("word", "person") and usual in ("digits", "link")):
            lead -= 1
        else:
            # Files that were joined repeat their whole header, which says nothing.
            lead += (form == usual != "word") or column.count(cell) > below.count(row)
    return lead > 0


def _is_written_like(cell: str, column: list[str]) -> bool:
    """A lone column has no others to show a header, so any text that could be one of its values may be."""
    numeric = map(bool, map(numbers.NUMBER_LIKE.fullmatch, column))
    if headings.suggests(cell, "usual") or 2 * sum(numeric) > len(column):
        return False
    # A new value is like those that were seen once. Where all values repeat, a new one is a name.
    rare = (value for value, count in Counter(column).items() if count == 1 and value)
    return cell in column or _style(cell) in map(_style, rare)


def _style(cell: str) -> tuple[bool, ...]:
    marks = (bool(re.search(mark, cell)) for mark in (" ", "_", r"\d", r"\?$", "^.$", _LINK))
    return cell.islower(), cell.isupper(), *marks


def _form(cell: str, min_words: int) -> str | None:
    if not cell or cell.lower() in text.MISSING_VALUE:
        return None
    if numbers.NUMBER_LIKE.fullmatch(cell):
        return "number"
    if len(re.findall(r"\d", cell[:200])) >= _MIN_DIGITS:
        return "digits"
    if _LINK.search(cell):
        return "link"
    if cell.count(" ") + 1 >= min_words:
        return "question" if cell.endswith("?") else "prose"
    # `Bill To Name` and `Nick name` are headings.
    is_person = cell.partition(" ")[0].lower() in given_names() and not cell.lower().endswith("name")
    return "person" if is_person else "word"


def _is_series(row: list[str]) -> bool:
    """True if its numbers rise evenly, as positions or wavelengths do that name columns."""
    whole = [int(cell) for cell in row if re.fullmatch("[0-9]{1,9}", cell)]
    steps = {later - earlier for earlier, later in pairwise(whole)}
    return len(steps) == 1 and min(steps) > 0 and (len(whole) > 2 or whole == [0, 1])
