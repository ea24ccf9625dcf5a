"""What a plain look at a pair says, before anything is learned.

Left to itself, expectation-maximisation finds whichever pairs are most alike and calls them matches, be they
neighbours or a household; or it explains true matches away as fields that go together. These hunches hold it.
"""

from dataclasses import dataclass

import numpy as np

from isopleth.algorithms.dedup.comparison_vectors import AT_ODDS, MARGIN, PARTLY, UNLIKE, Look
from isopleth.algorithms.dedup.relatives import Kin, find_kin
from isopleth.algorithms.dedup.roles import Roles

# Shares of what two records say: that is close, and that has nothing in common.
ALIKE, SLIGHT = 0.6, 0.2
MANY_FIELDS = 3.2  # independent ones


@dataclass(frozen=True)
class Hunches:
    """One flag per pair."""

    at_odds: np.ndarray  # about half of what they say has nothing in common: strangers
    alike: np.ndarray  # most of it is close
    sure: np.ndarray  # alike in many independent fields, or in all and with a rare value
    nearest: np.ndarray  # each is the other's nearest, and alike or far nearer than the next
    kin: Kin
    names: np.ndarray  # the fields whose changing together marks kin, and never a match


def hunches(look: Look, roles: Roles) -> Hunches:
    sample, say = look.sample, roles.say * roles.own
    lookalike, elsewhere = look.lookalikes(roles.say), (look.present > look.close) @ roles.streets
    # Similar streets may be common by chance, but one address is not.
    housemates = look.same @ (roles.streets & roles.unique) & look.differ @ roles.given
    housemates &= look.share(look.agree, roles.say) > PARTLY
    kin = find_kin(look, np.maximum(lookalike * ~elsewhere, sample.voice * housemates), roles)
    unsuspected = ~kin.suspects.any(axis=0)

    conflict, known = look.share(look.unlike, say), look.present @ say
    telling = (look.likeness >= UNLIKE) @ roles.unique | look.beyond_chance | look.same.all(axis=1)
    alike = (look.share(look.close, say) >= ALIKE) & (known >= np.median(known) / 2) & telling & unsuspected
    sure = alike & (look.close @ (roles.own * (say > 1)) > MANY_FIELDS)
    sure |= alike & (look.share(look.close, say) > 0.99) & look.same @ roles.unique
    in_a_crowd = sample.two_best(sure * 1.0)[1] > 0
    sure |= alike & in_a_crowd[sample.pairs.a] & in_a_crowd[sample.pairs.b]
    alike &= sure | (conflict < SLIGHT)
    nearest = look.standing_out(say, 1) & alike
    nearest |= look.standing_out(say, MARGIN) & (conflict < SLIGHT) & telling & unsuspected

    moved = elsewhere & (lookalike > 0) & _are_one_person(look, roles)
    # A chain's branches also share a name and an email, but they outnumber its duplicates.
    moved &= sample.voice @ moved < sample.voice @ (alike & ~elsewhere)
    return Hunches((conflict >= AT_ODDS) & ~moved, alike | moved, sure, nearest, kin, roles.names)


def _are_one_person(look: Look, roles: Roles) -> np.ndarray:
    """Their names agree, and so does what namesakes do not share: a birthday, an email or a phone."""
    words, days = roles.names & ~roles.dates, roles.names & roles.dates
    named_alike = look.agree[:, words].sum(axis=1) > look.differ[:, words].sum(axis=1)
    return named_alike & ~(look.differ @ (roles.given | days)) & look.same @ (days | roles.unique & ~words)
