"""Fuzzy nearest neighbours: the holders of a record's rarest keys, ranked by shared keys and by sketch."""

import numpy as np

cimport cython
from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint64_t

from isopleth.algorithms.core.memory cimport prefetch
from isopleth.algorithms.dedup.index cimport LISTED, InvertedIndex, Key
from isopleth.algorithms.dedup.values cimport SKETCH, Values

from isopleth.algorithms.dedup.index import KEY

cdef enum:
    ROWS_PER_KEY = 4  # added to a search's budget, so that a long record's many keys all get a turn


cdef inline void insert_by_rarity(Key key, Key* keys, int count) noexcept nogil:
    while count and keys[count - 1].count >= key.count:
        if keys[count - 1].count == key.count and keys[count - 1].hash < key.hash:
            break
        keys[count] = keys[count - 1]
        count -= 1
    keys[count] = key


cdef inline float likeness(const uint8_t* a, const uint8_t* b) noexcept nogil:
    cdef uint8_t equal = 0, in_a = 1, in_b = 1
    cdef int at
    for at in range(SKETCH):
        equal += (a[at] == b[at]) & (a[at] != 0)
        in_a += a[at] != 0
        in_b += b[at] != 0
    return equal / sqrtf(in_a * in_b)


cdef inline void offer(int32_t row, float score, int32_t* rows, float* scores, int place, Values values) noexcept nogil:
    """Keeps the best `place` rows in order."""
    cdef int room = place
    while place and (score > scores[place - 1] or score == scores[place - 1] and values.precedes(row, rows[place - 1])):
        if place < room:
            rows[place], scores[place] = rows[place - 1], scores[place - 1]
        place -= 1
    if place < room:
        rows[place], scores[place] = row, score


@cython.final
cdef class CandidateSearch:
    """One thread's scratch space."""

    cdef InvertedIndex index
    cdef Values values
    cdef int budget, found
    cdef uint64_t[::1] hashes
    cdef Key[::1] keys
    cdef int32_t[::1] slots, rows, slot_of
    cdef float[::1] shared

    def __init__(self, InvertedIndex index, budget):
        """A query reads `budget` rows and a few more for each key, however common its values are."""
        self.index, self.values, self.budget = index, index.values, budget
        self.hashes = np.empty(index.max_keys, np.uint64)
        self.keys = np.empty(index.max_keys, KEY)
        budget = max(budget + ROWS_PER_KEY * index.max_keys, LISTED)
        self.slots = np.full(2 << budget.bit_length(), -1, np.int32)
        self.rows, self.slot_of = np.empty((2, budget), np.int32)
        self.shared = np.empty(budget, np.float32)

    def nearest(self, const int32_t[::1] queries, int others, int own):
        """Each query's `others` nearest rows that may match it, then its `own` nearest from its own source.

        Returns the rows, -1 where there are too few, and the likeness of their sketches.
        """
        shape = len(queries), others + own
        result = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
        cdef int32_t[:, ::1] nearest = result[0]
        cdef float[:, ::1] scores = result[1]
        cdef Py_ssize_t at
        with nogil:
            for at in range(len(queries)):
                if at + 2 < len(queries):
                    self.values.fetch(queries[at + 2], queries[at + 1])
                    prefetch(&self.values.sketches[<Py_ssize_t>queries[at + 1] * SKETCH])
                self.gather(queries[at])
                self.rank(queries[at], &nearest[at, 0], &scores[at, 0], others, own)
        return result

    cdef void gather(self, int32_t query) noexcept nogil:
        cdef int count = 0, keyed = self.index.keys_of(query, &self.hashes[0]), at, listed, holder, slot
        cdef int left = self.budget + ROWS_PER_KEY * keyed, mask = 255
        cdef bint own = self.index.holds(query)
        cdef const int32_t* holders
        cdef Key* key
        cdef float weight, total = 0
        for at in range(keyed):
            prefetch(self.index.home(self.hashes[at]))
        for at in range(keyed):
            key = self.index.find(self.hashes[at])
            if key.count > own:
                prefetch(&self.index.pool[max(-key.place - 1, 0)])
                insert_by_rarity(key[0], &self.keys[0], count)
                count += 1
        self.found = 0
        if count and not own:
            # Which part of a list comes first depends on how this index was filled, so a look-up reads it all.
            left = max(left, min(self.keys[0].count, LISTED))
        while mask < 2 * left:
            mask += mask + 1
        for at in range(count):
            holders = self.index.holders(&self.keys[at], &listed)
            if listed > left and self.found:
                break
            listed = min(listed, left)
            left -= listed
            weight = logf(1 + self.index.size / <float>self.keys[at].count)
            total += weight
            for holder in range(listed):
                if holders[holder] == query:
                    continue
                slot = (holders[holder] * 0x9E3779B97F4A7C15ULL >> 40) & mask
                while self.slots[slot] >= 0 and self.rows[self.slots[slot]] != holders[holder]:
                    slot = (slot + 1) & mask
                if self.slots[slot] < 0:
                    prefetch(&self.values.sketches[<Py_ssize_t>holders[holder] * SKETCH])
                    self.slots[slot], self.slot_of[self.found] = self.found, slot
                    self.rows[self.found], self.shared[self.found] = holders[holder], 0
                    self.found += 1
                self.shared[self.slots[slot]] += weight
        for at in range(self.found):
            self.slots[self.slot_of[at]] = -1
            self.shared[at] /= total

    cdef void rank(self, int32_t query, int32_t* nearest, float* scores, int others, int own) noexcept nogil:
        cdef const uint8_t* sketches = &self.values.sketches[0]
        cdef const uint8_t* sketch = sketches + <Py_ssize_t>query * SKETCH
        cdef int32_t row, source = self.values.sources[query]
        cdef int at
        cdef float score
        for at in range(self.found):
            row = self.rows[at]
            score = self.shared[at] + likeness(sketch, sketches + <Py_ssize_t>row * SKETCH)
            if source >= 0 and self.values.sources[row] == source:
                offer(row, score, nearest + others, scores + others, own, self.values)
            else:
                offer(row, score, nearest, scores, others, self.values)
        for at in range(others + own):
            if nearest[at] >= 0:
                scores[at] = likeness(sketch, sketches + <Py_ssize_t>nearest[at] * SKETCH)
