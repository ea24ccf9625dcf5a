"""Fuzzy nearest neighbours: the holders of a record's rarest keys, ranked by shared keys and by sketch."""

import numpy as np

cimport cython
from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from isopleth.algorithms.dedup.index cimport LISTED, InvertedIndex, Key
from isopleth.algorithms.dedup.values cimport SKETCH, Values, prefetch

from isopleth.algorithms.dedup.index import KEY

cdef enum:
    ROWS_PER_KEY = 4
    UNSCREENED = 2  # neighbours that are kept however unlike they are
    MAX_COPIES = 2  # of one content among a stored record's neighbours, lest copies crowd out variants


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


cdef inline bint precedes(
    float score, int32_t row, float rival_score, int32_t rival, const uint32_t* ranks
) noexcept nogil:
    return score > rival_score or score == rival_score and ranks[row] < ranks[rival]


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
        self.hashes = np.empty(index.most_keys, np.uint64)
        self.keys = np.empty(index.most_keys, KEY)
        budget = max(budget + ROWS_PER_KEY * index.most_keys, LISTED)
        self.slots = np.full(2 << budget.bit_length(), -1, np.int32)
        self.rows, self.slot_of = np.empty((2, budget), np.int32)
        self.shared = np.empty(budget, np.float32)

    def nearest(self, const int32_t[::1] queries, k, float least):
        """Each query's `k` nearest rows from other sources; -1 for those less like it than `least`."""
        result = np.full((len(queries), k), -1, np.int32)
        cdef int32_t[:, ::1] nearest = result
        cdef float[::1] scores = np.empty(k, np.float32)
        cdef Py_ssize_t at
        with nogil:
            for at in range(len(queries)):
                self.gather(queries[at])
                self.rank(queries[at], &nearest[at, 0], &scores[0], len(scores), least)
        return result

    cdef void gather(self, int32_t query) noexcept nogil:
        cdef int count = 0, keyed = self.index.keys_of(query, &self.hashes[0]), at, listed, holder, slot
        cdef int left = self.budget + ROWS_PER_KEY * keyed, mask = 255
        cdef bint own = query < len(self.index.held) and self.index.held[query]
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

    cdef void rank(self, int32_t query, int32_t* nearest, float* scores, int k, float least) noexcept nogil:
        cdef const uint8_t* sketches = &self.values.sketches[0]
        cdef const uint8_t* sketch = sketches + <Py_ssize_t>query * SKETCH
        cdef const uint64_t* contents = &self.values.contents[0]
        cdef const uint32_t* ranks = &self.values.row_ranks[0]
        cdef int32_t row, source = self.values.sources[query]
        # A look-up lists every copy: which two come first depends on how this index was filled.
        cdef bint limits_copies = source < 0 and query < len(self.index.held) and self.index.held[query]
        cdef int kept = 0, at, place, copies
        cdef float score
        for at in range(self.found):
            row = self.rows[at]
            score = self.shared[at] + likeness(sketch, sketches + <Py_ssize_t>row * SKETCH)
            if kept == k and not precedes(score, row, scores[k - 1], nearest[k - 1], ranks):
                continue
            if source >= 0 and self.values.sources[row] == source:
                continue
            copies = 0
            for place in range(kept if limits_copies else 0):
                copies += scores[place] == score and contents[nearest[place]] == contents[row]
            if copies >= MAX_COPIES:
                continue
            kept = min(kept + 1, k)
            place = kept - 1
            while place and precedes(score, row, scores[place - 1], nearest[place - 1], ranks):
                nearest[place], scores[place] = nearest[place - 1], scores[place - 1]
                place -= 1
            nearest[place], scores[place] = row, score
        for place in range(UNSCREENED, kept):
            if likeness(sketch, sketches + <Py_ssize_t>nearest[place] * SKETCH) < least:
                nearest[place] = -1
