"""Turns the outcomes of a comparison into evidence: the log of how much likelier each is for a match."""

import numpy as np

from libc.math cimport expf, log2f, logf

from isopleth.algorithms.dedup.comparison cimport BLANK, COSINE, ONE_EDIT, SAME, STEPS

cdef float SWAP_COST = 1.0


cdef inline int tier(int level) noexcept nogil:
    if level < COSINE:
        return -1 if level == BLANK else 0 if level <= ONE_EDIT else 1
    return 1 if level >= COSINE + 2 * STEPS // 3 else 2 if level >= COSINE + STEPS // 4 else -1


cdef inline bint differs(int level) noexcept nogil:
    return COSINE <= level < COSINE + 2 * STEPS // 3


DIFFERS = np.array([differs(level) for level in range(COSINE + STEPS)])
TIER_OF_LEVEL = np.array([tier(level) for level in range(COSINE + STEPS)])


cdef inline int insert(int field, int* fields, int count, const float* evidence, int sign) noexcept nogil:
    """Keeps the fields in order of their evidence times `sign`, greatest first. Returns their new count."""
    cdef int place = count
    while place and sign * evidence[fields[place - 1]] < sign * evidence[field]:
        fields[place] = fields[place - 1]
        place -= 1
    fields[place] = field
    return count + 1


cdef class Scale:
    """Learned weights, set for a table of some size. See `Weights.scale`."""

    def __init__(self, prior, kin_fields, evidence, ceiling, boost, implied, together, kin):
        self.prior, self.width = prior, len(evidence)
        self.evidence, self.ceiling, self.boost, self.implied = evidence, ceiling, boost, implied
        self.together, self.kin_fields, self.kin = together, kin_fields, kin

    def fields(self, const Outcome[:, ::1] outcomes):
        result = np.empty((len(outcomes), self.width), np.float32)
        cdef float[:, ::1] out = result
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(len(outcomes)):
                self.weigh(&outcomes[pair, 0], &out[pair, 0])
        return result

    def log_odds(self, const Outcome[:, ::1] outcomes):
        result = np.empty(len(outcomes))
        cdef double[::1] out = result
        cdef float fields[MAX_FIELDS]
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(len(outcomes)):
                out[pair] = self.prior + self.weigh(&outcomes[pair, 0], fields)
        return result

    cdef double weigh(self, const Outcome* outcomes, float* out) noexcept nogil:
        cdef int agreeing[MAX_FIELDS]
        cdef int field, level, count = 0, place, step, node, stronger
        cdef float weight, position, implied
        cdef double total = 0
        for field in range(self.width):
            level = outcomes[field].level
            weight = self.evidence[field, level]
            if level >= COSINE:
                position = min(max(outcomes[field].root_cosine * (STEPS / 65536.0) - 0.5, 0), STEPS - 1.001)
                step = COSINE + <int>position
                position -= <int>position
                weight = self.evidence[field, step]
                weight += position * (self.evidence[field, step + 1] - weight)
            # Being like a common value says no more than being equal to it.
            if outcomes[field].others:
                position = log2f(outcomes[field].others)
                implied = self.ceiling[field, level] - position * 0.693147
                implied += self.boost[field, min(<int>position, RARITIES - 1)]
                weight = implied if level == SAME else min(weight, max(implied, 0))
            out[field] = weight - SWAP_COST * outcomes[field].swapped * (level != BLANK)
            if out[field] > 0 and tier(level) >= 0:
                count = insert(field, agreeing, count, out, 1)
        # What a stronger agreement already implies among non-matches is not counted again.
        for place in range(1, count):
            field, implied = agreeing[place], 0
            node = field * TIERS + tier(outcomes[field].level)
            for step in range(place):
                stronger = agreeing[step] * TIERS + tier(outcomes[agreeing[step]].level)
                implied = max(implied, self.implied[stronger, node])
            if implied:
                out[field] = -logf(implied + (1 - implied) * expf(-out[field]))
        if count > 1:
            self._count_changes_once(outcomes, out)
        for field in range(self.width):
            total += out[field]
        return self._against_relatives(outcomes, out, total)

    cdef void _count_changes_once(self, const Outcome* outcomes, float* out) noexcept nogil:
        """A new street comes with a new postcode: what a greater difference implies is not counted again."""
        cdef int differing[MAX_FIELDS]
        cdef int field, count = 0, place, step
        cdef float implied
        for field in range(len(self.together)):
            if out[field] < 0 and differs(outcomes[field].level):
                count = insert(field, differing, count, out, -1)
        for place in range(1, count):
            field, implied = differing[place], 0
            for step in range(place):
                implied = max(implied, self.together[differing[step], field])
            if implied:
                out[field] = logf(implied + (1 - implied) * expf(out[field]))

    cdef double _against_relatives(self, const Outcome* outcomes, float* out, double total) noexcept nogil:
        """Lowers the evidence to that against relatives, if they explain the pair better than other non-matches."""
        cdef int kind, field, telling = -1
        cdef double least = total, against, agreed = 0
        for kind in range(len(self.kin_fields)):
            if SAME <= outcomes[self.kin_fields[kind]].level <= ONE_EDIT:
                continue
            against = -self.prior
            for field in range(self.width):
                against += self.kin[kind, field, outcomes[field].level]
            if against < least:
                least, telling = against, self.kin_fields[kind]
        if telling < 0:
            return total
        if differs(outcomes[telling].level):
            out[telling] += least - total
            return least
        # Nothing tells the two apart, but what they share says less than it seemed to.
        for field in range(self.width):
            agreed += max(out[field], 0)
        least = max(least, total - agreed)
        for field in range(self.width):
            if out[field] > 0:
                out[field] *= 1 - (total - least) / agreed
        return least
