"""Turns the outcomes of a comparison into evidence: the log of how much likelier each is for a match."""

import numpy as np

from libc.math cimport expf, log2f, logf

from isopleth.algorithms.dedup.comparing cimport BLANK, COSINE, ONE_EDIT, SAME, STEPS

cdef float SWAP_COST = 1.0


cdef inline int tier(int level) noexcept nogil:
    if level < COSINE:
        return -1 if level == BLANK else 0 if level <= ONE_EDIT else 1
    return 1 if level >= COSINE + 2 * STEPS // 3 else 2 if level >= COSINE + STEPS // 4 else -1


TIER_OF_LEVEL = np.array([tier(level) for level in range(COSINE + STEPS)])


cdef class Scale:
    """Learned weights, set for a table of some size. See `Weights.scale`."""

    def __init__(self, prior, evidence, ceiling, boost, implied):
        self.prior, self.width = prior, len(evidence)
        self.evidence, self.ceiling, self.boost, self.implied = evidence, ceiling, boost, implied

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
        cdef float fields[MOST_FIELDS]
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(len(outcomes)):
                out[pair] = self.prior + self.weigh(&outcomes[pair, 0], fields)
        return result

    cdef double weigh(self, const Outcome* outcomes, float* out) noexcept nogil:
        cdef int agreeing[MOST_FIELDS]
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
                place = count
                count += 1
                while place and out[agreeing[place - 1]] < out[field]:
                    agreeing[place] = agreeing[place - 1]
                    place -= 1
                agreeing[place] = field
        # What a stronger agreement already implies among strangers is not counted again.
        for place in range(1, count):
            field, implied = agreeing[place], 0
            node = field * TIERS + tier(outcomes[field].level)
            for step in range(place):
                stronger = agreeing[step] * TIERS + tier(outcomes[agreeing[step]].level)
                implied = max(implied, self.implied[stronger, node])
            if implied:
                out[field] = -logf(implied + (1 - implied) * expf(-out[field]))
        for field in range(self.width):
            total += out[field]
        return total
