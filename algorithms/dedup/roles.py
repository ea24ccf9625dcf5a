"""What each field is good for, judged by its values and, for people's names, its heading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparison_vectors import AT_ODDS, MARGIN, ComparisonVectors
from isopleth.algorithms.dedup.phrases import name_shares
from isopleth.algorithms.dedup.values import Shapes, Values
from isopleth.algorithms.dedup.weights import UNSEEN_RECORDS
from isopleth.algorithms.tables.headings import Hint, suggests

# Letters, on average
LONG = 64  # free text that differs contradicts little
NAME, FIRST_NAME = 12, 8
MOSTLY_WORDS, ONLY_WORDS = 0.3, 0.03  # shares of digits
MIN_FIRST_NAMES = 20
ENGLISH_NAMES, FULL_NAMES = 0.4, 0.9  # shares of a field's values


@dataclass(frozen=True)
class Roles:
    """One entry per field."""

    field_weights: np.ndarray  # the log rarity of equal values, or 0 if they differ within an entity
    own: np.ndarray  # the share of that not implied by a heavier field, as a town is by a postcode
    unique: np.ndarray  # non-matches seldom share a value
    names: np.ndarray  # words or a date that an entity keeps
    given: np.ndarray  # the given name of the person described, with a surname or without
    telling: np.ndarray  # another value means another entity: a given name, or the year of a work or a model
    dates: np.ndarray
    streets: np.ndarray


def roles_of(values: Values, fields: Sequence[str], vectors: ComparisonVectors) -> Roles:
    rows, size = vectors.sample.rows[:1000], vectors.size
    shapes = values.shapes(rows)
    rarity = np.minimum(vectors.compared / (vectors.total(vectors.same) + 1), size + UNSEEN_RECORDS)
    english, full = name_shares(values, rows)
    # No list holds every culture's names, so the heading counts too.
    headed = _headed(fields, "given_name") | _headed(fields, "full_name") & (full > FULL_NAMES)
    given = ((english > ENGLISH_NAMES) | headed) & ~shapes.are_emails & ~shapes.are_streets
    # A clerk's name recurs more often than a customer's can.
    full_names = max(size / 10, min(size / 2, 2 * MIN_FIRST_NAMES))
    given &= rarity > np.where(shapes.lengths < FIRST_NAME, min(MIN_FIRST_NAMES, size / 2), full_names)
    field_weights = np.log(rarity) * (LONG / np.maximum(shapes.lengths, LONG)) ** 2
    # A shop's name may be so headed, and its branches differ in all else.
    english_given = given & (english > ENGLISH_NAMES)
    lasting = _lasting_beside_person(vectors, field_weights, english_given, rarity, shapes)
    word_weights = field_weights * lasting * (shapes.digit_shares < MOSTLY_WORDS)
    field_weights *= lasting * _lasting_beside_words(vectors, word_weights, shapes)
    # Beside a way to reach someone, a year may be that of joining or of the last order.
    editions = shapes.are_dates & (shapes.lengths <= 4) & ~(shapes.are_streets | shapes.are_emails).any()
    field_weights[editions] = np.log(rarity[editions])
    own, given = _own_share(vectors, field_weights), given & (lasting > 0)
    words = (shapes.digit_shares < ONLY_WORDS) & (shapes.lengths < LONG) & (own > 0.5) & ~shapes.are_emails
    names = (words | shapes.are_dates) & (field_weights > 1.5) | given
    unique, names, telling = 3 * rarity > size, names | editions, given | editions
    return Roles(field_weights, own, unique, names, given, telling, shapes.are_dates, shapes.are_streets)


def _headed(fields: Sequence[str], hint: Hint) -> np.ndarray:
    return np.array([suggests(name, hint) for name in fields])


def _lasting_beside_person(
    vectors: ComparisonVectors,
    field_weights: np.ndarray,
    given: np.ndarray,
    rarity: np.ndarray,
    shapes: Shapes,
) -> np.ndarray:
    """Near 0 for products, clerks and notes, which differ even where a person's name or birthday agrees."""
    # Namesakes share nothing else that is rare.
    lookalike = vectors.lookalikes(field_weights) * (vectors.same @ ((3 * rarity > vectors.size) & ~given))
    anchors = shapes.are_dates & (shapes.lengths > 4) & vectors.steady(lookalike)
    anchors |= given & (lookalike @ vectors.same > 3 * (lookalike @ vectors.present / rarity + 1))
    lookalike = lookalike * (vectors.same @ anchors)
    agreement = (lookalike @ vectors.agree + 1) / (lookalike @ vectors.present + 1)
    # Twins share a birthday.
    return np.where(given & ~(given & anchors).any(), 1, np.interp(agreement, [0.15, 0.3], [0, 1]))


def _lasting_beside_words(vectors: ComparisonVectors, word_weights: np.ndarray, shapes: Shapes) -> np.ndarray:
    """Near 0 for row keys, times and amounts, which differ even where the words agree; else 1."""
    # Longer text that never repeats, such as a note, has no vote.
    words = word_weights * ((vectors.total(vectors.close) > 0) | (shapes.lengths < NAME))
    agreed = vectors.share(vectors.close, words) > 0.95
    agreed |= vectors.standing_out(words, MARGIN) & (vectors.share(vectors.unlike, words) < 0.05)
    known = vectors.present @ (words * (shapes.lengths < LONG))
    agreed &= known >= 0.95 * np.median(known)
    close_shares = (vectors.total(vectors.close) + 1) / vectors.compared
    by_chance = vectors.sample.stands_for.sum() * np.prod(close_shares[words > 0])
    # Namesakes are fewer than this, and records that merely share a town are more.
    if not 3 * by_chance + 0.02 * vectors.size < vectors.total(agreed) < 10 * vectors.size:
        return np.ones(len(words))
    agreement = (vectors.close[agreed].sum(axis=0) + 1) / (vectors.present[agreed].sum(axis=0) + 2)
    return np.where(word_weights > 0, 1, np.interp(agreement, [0.25, 0.6], [0, 1]))


def _own_share(vectors: ComparisonVectors, field_weights: np.ndarray) -> np.ndarray:
    equal = (vectors.same * vectors.stands_for[:, None]).T
    non_matches = vectors.share(vectors.unlike, field_weights) > AT_ODDS
    follows = equal[:, non_matches] @ vectors.similar[non_matches] / (equal @ vectors.present + 2)
    return 1 - 0.85 * np.where(field_weights[:, None] > field_weights, follows, 0).max(axis=0)
