"""What the lists of neighbours of two records say about their pair. Nothing further away plays a part.

These features are the fitted network's inputs, so none can change without training it again.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, expf, logf
from libc.stdint cimport int32_t, uint8_t

from isopleth.algorithms.core.memory cimport address, prefetch

cdef enum:
    MAX_LOG_ODDS = 8
    MAX_LISTED = 32


cdef struct Side:
    # What one record's list holds beside its partner. Rivals could take the partner's place.
    float rival_odds, second_odds, rival_cosine, second_cosine, cosine_margin, odds_margin, closer
    float mean_cosine, last_cosine, matches, last_match
    # Records of its own source are no matches, and so show what those look like.
    float own_odds, own_cosine, own_margin
    float copies, source_share


cdef struct Features:
    float odds, shared_listed, shared_matches, unshared_matches, is_copy
    Side contested, free


FEATURES = sizeof(Features) // sizeof(float)


cdef struct Listed:
    int count
    int32_t rows[MAX_LISTED]
    float probabilities[MAX_LISTED]


cdef inline float bounded(float log_odds) noexcept nogil:
    """From 0 to about 2. Great odds are flattened, but still rank."""
    if log_odds > MAX_LOG_ODDS:
        log_odds = MAX_LOG_ODDS + logf(1 + log_odds - MAX_LOG_ODDS)
    return max(1 + log_odds / MAX_LOG_ODDS, 0)


cdef inline float softened(float count) noexcept nogil:
    return logf(1 + count) / 2 if count > 0 else 0


cdef inline void keep_two(float value, float* best, float* second) noexcept nogil:
    best[0], second[0] = max(best[0], value), max(second[0], min(best[0], value))


def pair_up(
    const int32_t[::1] rows, const int32_t[:, ::1] neighbours, int32_t[:, ::1] lists, const int32_t[:, ::1] places,
    const uint8_t[:, ::1] paired, int32_t first_pair,
):
    """Numbers the pairs in the last of the `lists`. Two records that list each other make one pair.

    For those lists, `places` gives that of each neighbour, or -1, and `paired` whether it is to make a pair.
    Returns the two rows of each new pair.
    """
    cdef Py_ssize_t start = len(rows) - len(places), width = lists.shape[1], made = 0, place, other, entry, slot
    result = np.empty((2, np.count_nonzero(paired)), np.int32)
    cdef int32_t[:, ::1] ends = result
    with nogil:
        for place in range(start, len(rows)):
            for entry in range(width):
                if not paired[place - start, entry]:
                    continue
                other = places[place - start, entry]
                for slot in range(width if 0 <= other < place else 0):
                    if neighbours[other, slot] == rows[place]:
                        lists[place, entry] = lists[other, slot]
                if lists[place, entry] < 0:
                    lists[place, entry] = first_pair + made
                    ends[0, made], ends[1, made] = rows[place], neighbours[place, entry]
                    made += 1
    return result[0, :made], result[1, :made]


@cython.final
cdef class Neighbourhoods:
    """A row's `neighbours` are first `others` that may match it, and then some of its own source. -1 is none.

    `lists` numbers their pairs, as `log_odds` and `cosines` do. A neighbour that makes no pair is no match, and
    its `likeness` stands for its cosine.
    """

    cdef const int32_t[::1] rows, sources, copies
    cdef const int32_t[:, ::1] neighbours, lists
    cdef const float[:, ::1] likeness
    cdef const float[::1] log_odds, cosines, source_shares
    cdef int others

    def __init__(self, rows, neighbours, likeness, lists, others, log_odds, cosines, sources, copies, source_shares):
        self.rows, self.neighbours, self.likeness, self.lists, self.others = rows, neighbours, likeness, lists, others
        self.log_odds, self.cosines = log_odds, cosines
        self.sources, self.copies, self.source_shares = sources, copies, source_shares

    def describe(self, const int32_t[::1] pairs, const int32_t[::1] first, const int32_t[::1] second):
        """The features of pairs, given the places of their two lists."""
        result = np.zeros((len(pairs), FEATURES), np.float32)
        cdef Features* out = <Features*>address(result)
        cdef Py_ssize_t at
        with nogil:
            for at in range(len(pairs)):
                if at + 4 < len(pairs):
                    prefetch(&self.neighbours[second[at + 4], 0])
                    prefetch(&self.lists[second[at + 4], 0])
                    prefetch(&self.likeness[second[at + 4], 0])
                self.describe_pair(pairs[at], first[at], second[at], out + at)
        return result

    cdef void describe_pair(self, int32_t pair, int32_t first, int32_t second, Features* out) noexcept nogil:
        cdef Listed a, b
        cdef int one, other
        cdef float shared = 0, total
        out.odds, out.is_copy = bounded(self.log_odds[pair]), self.rows[first] == self.rows[second]
        total = self.describe_side(first, self.rows[second], pair, &out.contested, &a)
        total += self.describe_side(second, self.rows[first], pair, &out.free, &b)
        for one in range(a.count):
            for other in range(b.count):
                if a.rows[one] == b.rows[other]:
                    out.shared_listed += 1.0 / self.others
                    shared += min(a.probabilities[one], b.probabilities[other])
        out.shared_matches, out.unshared_matches = softened(shared), softened(total - 2 * shared)
        if out.contested.rival_odds + out.contested.rival_cosine < out.free.rival_odds + out.free.rival_cosine:
            out.contested, out.free = out.free, out.contested

    cdef float describe_side(self, int32_t place, int32_t partner, int32_t pair, Side* out, Listed* listed) noexcept nogil:
        """Returns how many matches the record is expected to have beside its partner."""
        cdef int32_t row = self.rows[place], source = self.sources[row], third, entry
        cdef float odds, cosine, probability, total = 0
        cdef int at
        cdef bint has_sources = len(self.source_shares) > 1
        listed.count = 0
        for at in range(self.neighbours.shape[1]):
            third, entry = self.neighbours[place, at], self.lists[place, at]
            # One entry is left out even if the partner is not listed, as a record that is looked up never is.
            if third < 0 or third == partner or at < self.others == listed.count + 1:
                continue
            odds = self.log_odds[entry] if entry >= 0 else -INFINITY
            cosine = self.cosines[entry] if entry >= 0 else self.likeness[place, at]
            if at >= self.others:
                out.own_odds, out.own_cosine = max(out.own_odds, bounded(odds)), max(out.own_cosine, cosine)
                continue
            if not has_sources or self.sources[third] == self.sources[partner]:
                keep_two(bounded(odds), &out.rival_odds, &out.second_odds)
                keep_two(cosine, &out.rival_cosine, &out.second_cosine)
                out.closer += cosine > self.cosines[pair]
            probability = 1 / (1 + expf(-odds)) if odds > -MAX_LOG_ODDS else 0
            out.mean_cosine += cosine / self.others
            out.last_cosine = min(out.last_cosine, cosine) if listed.count else cosine
            out.last_match = min(out.last_match, probability) if listed.count else probability
            listed.rows[listed.count], listed.probabilities[listed.count] = third, probability
            listed.count += 1
            total += probability
        out.cosine_margin = self.cosines[pair] - out.rival_cosine
        out.odds_margin = bounded(self.log_odds[pair]) - out.rival_odds
        out.closer, out.matches = softened(out.closer), softened(total)
        out.own_margin = self.cosines[pair] - out.own_cosine if source >= 0 else 0
        out.copies = 1 - 1.0 / (1 + self.copies[row])
        out.source_share = self.source_shares[source + 1] if source + 1 < len(self.source_shares) else 0
        return total
