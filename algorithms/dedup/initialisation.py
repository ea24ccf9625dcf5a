"""The initialisation of EM: rules of thumb that label pairs before anything is learned.

Left to itself, expectation-maximisation finds whichever pairs are most alike and calls them matches, be they
neighbours or a household; or it explains true matches away as correlated fields. The labels anchor it.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparison_vectors import AT_ODDS, MARGIN, PARTLY, UNLIKE, ComparisonVectors
from isopleth.algorithms.dedup.relatives import Relatives, find_relatives
from isopleth.algorithms.dedup.roles import Roles

# Shares of a pair's field weight: the least in close fields, and the most in fields with nothing in common.
ALIKE, SLIGHT = 0.6, 0.2
MANY_FIELDS = 3.2  # independent ones


@dataclass(frozen=True)
class InitialLabels:
    """One flag per pair."""

    at_odds: np.ndarray  # about half of the field weight has nothing in common: a non-match
    alike: np.ndarray  # most of it is close
    sure: np.ndarray  # alike in many independent fields, or in all and with a rare value
    nearest: np.ndarray  # each is the other's nearest, and alike or far nearer than the next
    relatives: Relatives
    names: np.ndarray  # the fields whose changing together marks relatives, and never a match


def initial_labels(vectors: ComparisonVectors, roles: Roles) -> InitialLabels:
    sample, field_weights = vectors.sample, roles.field_weights * roles.own
    lookalike = vectors.lookalikes(roles.field_weights)
    elsewhere = (vectors.present > vectors.close) @ roles.streets
    # Similar streets may be common by chance, but one address is not.
    housemates = vectors.same @ (roles.streets & roles.unique) & vectors.differ @ roles.given
    housemates &= vectors.share(vectors.agree, roles.field_weights) > PARTLY
    maybe_related = np.maximum(lookalike * ~elsewhere, sample.pair_weights * housemates)
    relatives = find_relatives(vectors, maybe_related, roles)
    unsuspected = ~relatives.suspects.any(axis=0)

    conflict, known = vectors.share(vectors.unlike, field_weights), vectors.present @ field_weights
    telling = (vectors.likeness >= UNLIKE) @ roles.unique | vectors.beyond_chance | vectors.same.all(axis=1)
    alike = (vectors.share(vectors.close, field_weights) >= ALIKE) & (known >= np.median(known) / 2)
    alike &= telling & unsuspected
    sure = alike & (vectors.close @ (roles.own * (field_weights > 1)) > MANY_FIELDS)
    sure |= alike & (vectors.share(vectors.close, field_weights) > 0.99) & vectors.same @ roles.unique
    in_a_crowd = sample.two_best(sure * 1.0)[1] > 0
    sure |= alike & in_a_crowd[sample.pairs.a] & in_a_crowd[sample.pairs.b]
    alike &= sure | (conflict < SLIGHT)
    nearest = vectors.standing_out(field_weights, 1) & alike
    nearest |= vectors.standing_out(field_weights, MARGIN) & (conflict < SLIGHT) & telling & unsuspected

    moved = elsewhere & (lookalike > 0) & _are_one_person(vectors, roles)
    # A chain's branches also share a name and an email, but they outnumber its duplicates.
    moved &= sample.pair_weights @ moved < sample.pair_weights @ (alike & ~elsewhere)
    return InitialLabels((conflict >= AT_ODDS) & ~moved, alike | moved, sure, nearest, relatives, roles.names)


def _are_one_person(vectors: ComparisonVectors, roles: Roles) -> np.ndarray:
    """Their names agree, and so does what namesakes do not share: a birthday, an email or a phone."""
    words, days = roles.names & ~roles.dates, roles.names & roles.dates
    named_alike = vectors.agree[:, words].sum(axis=1) > vectors.differ[:, words].sum(axis=1)
    share_more = vectors.same @ (days | roles.unique & ~words)
    return named_alike & ~(vectors.differ @ (roles.given | days)) & share_more
