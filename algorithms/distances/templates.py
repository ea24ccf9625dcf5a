"""Tells the fixed words of log lines from their variables. Three kinds of word are variables:

- one that holds a digit, or is part of a date;
- one in a slot: a place between the same neighbours that many words fill, or both words and numbers;
- one in a header field, such as the level or the host, which varies whatever the rest of the line says.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from isopleth.algorithms.core.points import Ragged, offsets_for
from isopleth.algorithms.distances.rowwise import hash_words
from isopleth.algorithms.distances.text import Column, normalized
from isopleth.algorithms.distances.tokens import counted, string_ids
from isopleth.algorithms.distances.values import offsets_of, row_numbers

# The names in the dates of syslog, asctime and web servers: `Mon Jun 14`, `Mon, 14 Jun 2025`, `14/Jun/2025`.
_DAY, _MONTH = "(?:mon|tue|wed|thu|fri|sat|sun),? ", "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE = rf"\b(?:{_DAY})?(?:\d+[ /-])?{_MONTH}[ /-]+\d"
# An id, an address or a version is one word. A path is too, but keeps its parts that have no digit.
NUMBERED = r"[\w.@+-]*\d[\w.@+-]*"
SEPARATORS = r"""(?:\.*[\s=,;:()\[\]{}<>"'|?&])+|\.+$"""
# Ids of words have 63 bits, so these are no word's.
VARIABLE, EDGE = np.int64(-1), np.int64(-2)

# Two or three words in one place are as likely to be different events: opened, closed and failed.
MIN_FILLERS = 4
# A word of fewer lines may be a variable itself, so it does not define its neighbours' slots.
MIN_COMMON = 3
REACH = 2  # the neighbours on each side
# A slot may show only once another beside it has been blanked.
PASSES = 3
MAX_HEADER_WORDS = 16
# A word with fewer fixed words after it is the message, not its header.
MIN_MESSAGE_WORDS = 2
# Fewer templates than this may vary in the same place by chance.
MIN_HEADER_TEMPLATES = 3


@dataclass(frozen=True)
class Templates:
    """What was learned from the lines, as sorted hashes."""

    common: np.ndarray  # the words of at least MIN_COMMON lines
    slots: np.ndarray  # the neighbours between which any word is a variable
    headers: np.ndarray  # the words of header fields, each with its place in the line

    @classmethod
    def learn(cls, lines: Column, copies: np.ndarray | None = None) -> "Templates":
        if copies is not None:
            lines, copies = lines.filter(copies > 0), copies[copies > 0]
        words, line_of_row = _distinct_lines(lines)
        counts = np.bincount(line_of_row, copies, len(words))
        vocabulary, codes = np.unique(words.values, return_inverse=True)
        line_counts = np.bincount(codes, counts[row_numbers(words.offsets)])
        line_counts[vocabulary == VARIABLE] = 0
        common, slots = vocabulary[line_counts >= MIN_COMMON], vocabulary[:0]
        for _ in range(PASSES):
            contexts, frequencies = (
                _contexts(words, common),
                np.where(words.values == VARIABLE, 0, line_counts[codes]),
            )
            slots = np.union1d(slots, _slots(words, contexts, frequencies))
            words = _blanked(words, _is_in(contexts, slots))
        return cls(common, slots, _headers(words, counts))

    def fixed_words(self, lines: Column) -> Ragged:
        """Each line's distinct words, as ascending ids. A line of nothing but variables has the one id 0."""
        words, line_of_row = _distinct_lines(lines)
        for _ in range(PASSES):
            words = _blanked(words, _is_in(_contexts(words, self.common), self.slots))
        words = _blanked(words, _is_in(_placed(words), self.headers))
        bags = counted(Ragged(words.offsets, np.maximum(words.values, 0).view(np.uint64)))
        bags = bags.where((bags.ids > 0) | (np.diff(bags.offsets) == 1)[row_numbers(bags.offsets)])
        return Ragged(bags.offsets, bags.ids)[line_of_row]


def _distinct_lines(lines: Column) -> tuple[Ragged, np.ndarray]:
    """The words of the lines that still differ without their numbers, and which of those each line is."""
    text = pc.replace_substring_regex(normalized(lines, fold_case=True), NUMBERED, "0")
    encoded = pc.dictionary_encode(text)
    spaced = pc.replace_substring_regex(
        pc.replace_substring_regex(encoded.dictionary, DATE, "0"), SEPARATORS, " "
    )
    lists = pc.ascii_split_whitespace(spaced)
    words = lists.flatten()
    is_word = pc.binary_length(words).to_numpy() > 0
    is_number = pc.match_substring_regex(words, r"^[^\pL]*0[^\pL]*$").to_numpy(zero_copy_only=False)
    ids = np.where(is_number, VARIABLE, string_ids(words).view(np.int64))
    return Ragged(offsets_for(is_word)[offsets_of(lists)], ids[is_word]), encoded.indices.to_numpy()


def _is_in(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return pc.is_in(values, pa.array(among)).to_numpy(zero_copy_only=False)


def _blanked(words: Ragged, is_variable: np.ndarray) -> Ragged:
    return Ragged(words.offsets, np.where(is_variable, VARIABLE, words.values))


def _places(words: Ragged) -> np.ndarray:
    return np.arange(len(words.values)) - words.offsets[row_numbers(words.offsets)]


def _hashed(*columns: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        hash_words(column, hashes)
    return hashes


def _placed(words: Ragged) -> np.ndarray:
    """A hash of each word with its place in the line."""
    return _hashed(_places(words), words.values)


def _beside(words: Ragged, values: np.ndarray) -> list[np.ndarray]:
    """From a value for each word, those of its neighbours; EDGE beyond the ends of the line."""
    places, lengths = _places(words), np.diff(words.offsets)[row_numbers(words.offsets)]
    return [
        np.where((places + step >= 0) & (places + step < lengths), np.roll(values, -step), EDGE)
        for step in range(-REACH, REACH + 1)
        if step
    ]


def _contexts(words: Ragged, common: np.ndarray) -> np.ndarray:
    """A hash of each word's neighbours; 0 if none is a common word."""
    neighbours = _beside(words, np.where(_is_in(words.values, common), words.values, VARIABLE))
    return np.where(np.max(neighbours, axis=0) >= 0, _hashed(*neighbours), 0)


def _fillers(contexts: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct contexts, and how many different words each has."""
    return np.unique(contexts[np.unique(_hashed(contexts, words), return_index=True)[1]], return_counts=True)


def _slots(words: Ragged, contexts: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """The contexts that are slots.

    Only words that are rarer than a neighbour count as fillers. Otherwise the verbs that occur beside one
    rare file name would look like a variable.
    """
    fills = (contexts != 0) & (frequencies < np.max(_beside(words, frequencies), axis=0))
    found, fillers = _fillers(contexts[fills], words.values[fills])
    takes_variables = _is_in(found, contexts[words.values == VARIABLE])
    return found[fillers >= np.where(takes_variables, 2, MIN_FILLERS)]


def _headers(words: Ragged, counts: np.ndarray) -> np.ndarray:
    """The words of header fields: places where most lines have another line that differs only there."""
    placed, places, lines = _placed(words), _places(words), row_numbers(words.offsets)
    totals = np.zeros(len(words), np.int64)
    np.add.at(totals, lines, placed)
    fixed = np.cumsum(words.values != VARIABLE)
    has_message = fixed[words.offsets[1:][lines] - 1] - fixed >= MIN_MESSAGE_WORDS
    headers = [placed[:0]]
    for place in range(MAX_HEADER_WORDS):
        here = np.flatnonzero((places == place) & has_message)
        rest = totals[lines[here]] - placed[here]
        found, fillers = _fillers(rest, words.values[here])
        varying = here[_is_in(rest, found[fillers > 1])]
        if (
            np.count_nonzero(fillers > 1) >= MIN_HEADER_TEMPLATES
            and 2 * counts[lines[varying]].sum() > counts.sum()
        ):
            headers.append(placed[varying])
    return np.unique(np.concatenate(headers))
