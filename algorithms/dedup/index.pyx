"""An inverted index that takes additions and removals, and counts how common each value and gram is.

A record's keys are its values, their words, a sample of their 4-grams, and the values of some pairs of fields
taken together. Only a value's own key names its field, so that text in the wrong field is still found.
"""

import numpy as np

cimport cython

from isopleth.algorithms.dedup.values cimport prefetch, word_hashes

from isopleth.algorithms.dedup.values import with_room

cdef enum:
    KEYED = 100  # letters of one value that give keys
    # A list in the pool follows its room and its length.
    ROOM = -2
    LENGTH = -1
    AHEAD = 12  # keys between asking for memory and using it
    BULK = 5000  # rows; past that it is quicker to take the logarithm of every count
    SEEN_WORDS = 16  # a filter of 1,024 bits finds repeated keys

KEY = np.dtype([("hash", np.uint64), ("count", np.int32), ("place", np.int32)])


@cython.final
cdef class InvertedIndex:
    def __init__(self, Values values, gram_stride, joined):
        """One 4-gram in `gram_stride`, a power of two or 0 for none, is a key. So is each `joined` pair."""
        self.values, self.gram_stride = values, gram_stride
        self.joined = np.array(joined, np.int32).reshape(-1, 2)
        self.most_keys = values.width * (2 * KEYED + 2) + len(self.joined)
        self.keys = np.zeros(2048, KEY)
        self.pool, self.held = np.zeros(1, np.int32), np.zeros(1, np.uint8)
        self.gram_counts = np.zeros(1 << GRAM_BITS, np.int32)
        self.gram_logs = np.zeros(1 << GRAM_BITS, np.uint8)

    def rows(self):
        return np.flatnonzero(self.held).astype(np.int32)

    def reserve(self, rows):
        """Makes room for a first load at once."""
        if not self.size:
            self._rehash(1 << int(12 * rows + 1024).bit_length())
            self.pool = with_room(self.pool, 16 * rows)

    def keys_for(self, const int32_t[::1] rows):
        """The rows' keys, and where each row's keys end. It may run beside `add`, as may `count_grams`."""
        cdef uint64_t[::1] hashes = np.empty(self.most_keys + 5 * self.values.width * len(rows), np.uint64)
        cdef int64_t[::1] ends = np.empty(len(rows), np.int64)
        cdef Py_ssize_t at, count = 0
        with nogil:
            for at in range(len(rows)):
                if at + 4 < len(rows):
                    self.values.fetch(rows[at + 4], rows[at + 2])
                if count + self.most_keys > len(hashes):
                    with gil:
                        hashes = with_room(hashes, count + self.most_keys)
                count += self.keys_of(rows[at], &hashes[count])
                ends[at] = count
        return np.asarray(hashes)[:count], np.asarray(ends)

    def add(self, const int32_t[::1] rows, const uint64_t[::1] hashes, const int64_t[::1] ends):
        """Takes what `keys_for` gave. The rows' grams are counted apart."""
        cdef Py_ssize_t at, count, key, start = 0, last = len(hashes) - 1
        self.held = with_room(self.held, self.values.size)
        with nogil:
            for at in range(len(rows)):
                count = ends[at] - start
                if 4 * (self.keys_used + count) > 3 * len(self.keys):
                    with gil:
                        self._rehash(max(2 * len(self.keys), 1 << int(2 * count).bit_length()))
                if self.pool_used + count * (LISTED + 2) > len(self.pool):
                    with gil:
                        self.pool = with_room(self.pool, self.pool_used + count * (LISTED + 2))
                for key in range(start, ends[at]):
                    prefetch(self.home(hashes[min(key + 2 * AHEAD, last)]))
                    prefetch(&self.pool[max(-self.home(hashes[min(key + AHEAD, last)]).place + LENGTH, 0)])
                    self._enter(hashes[key], rows[at])
                self.held[rows[at]], start = True, ends[at]
        self.size += len(rows)

    def remove(self, const int32_t[::1] rows):
        cdef uint64_t[::1] hashes = np.empty(self.most_keys, np.uint64)
        cdef Py_ssize_t at, key
        for at in range(len(rows)):
            for key in range(self.keys_of(rows[at], &hashes[0])):
                self._leave(hashes[key], rows[at])
            self.held[rows[at]] = False
        self.count_grams(rows, -1)
        self.size -= len(rows)

    def _rehash(self, slots):
        cdef Key[::1] old = self.keys
        cdef Py_ssize_t at
        self.keys, self.keys_used = np.zeros(slots, KEY), 0
        with nogil:
            for at in range(len(old)):
                if old[at].count:
                    self.find(old[at].hash)[0] = old[at]
                    self.keys_used += 1

    cdef Key* find(self, uint64_t hash) noexcept nogil:
        """The key's entry, or the empty one where it would go."""
        cdef uint64_t mask = len(self.keys) - 1, at = hash >> 8 & mask
        while self.keys[at].hash and self.keys[at].hash != hash:
            at = (at + 1) & mask
        return &self.keys[at]

    cdef const int32_t* holders(self, const Key* key, int* count) noexcept nogil:
        if key.place >= 0:
            count[0] = key.count
            return &key.place
        count[0] = self.pool[-key.place + LENGTH]
        return &self.pool[-key.place]

    cdef int keys_of(self, Py_ssize_t row, uint64_t* out) noexcept nogil:
        """Writes the row's keys, without repeats."""
        cdef Py_ssize_t first = row * self.values.width, field, at
        cdef const uint64_t* hashes = &self.values.hashes[first]
        cdef const uint8_t* text
        cdef int count = 0, kept = 0, length, words
        cdef uint64_t window, gram
        cdef uint64_t seen[SEEN_WORDS]
        for field in range(self.values.width):
            if hashes[field]:
                out[count] = value_key(hashes[field], field)
                count += 1
                text = &self.values.text[self.values.starts[first + field]]
                length = min(self.values.starts[first + field + 1] - self.values.starts[first + field], KEYED)
                words = word_hashes(text, length, out + count)
                count += words if words > 1 else 0
                window = 0
                for at in range(length + 1 if self.gram_stride else 0):
                    window = (window << 7 | (text[at] & LETTER if at < length else 0)) & 0xFFFFFFF
                    gram = mixed(~window)
                    if at >= 2 and (gram >> 48) & (self.gram_stride - 1) == 0:
                        out[count] = gram
                        count += 1
        for at in range(len(self.joined)):
            if hashes[self.joined[at, 0]] and hashes[self.joined[at, 1]]:
                out[count] = mixed(hashes[self.joined[at, 0]] + hashes[self.joined[at, 1]])
                count += 1
        for at in range(SEEN_WORDS):
            seen[at] = 0
        for at in range(count):
            gram = out[at] | 1
            if not (seen[gram >> 60] >> (gram >> 54 & 63) & 1 and is_among(gram, out, kept)):
                seen[gram >> 60] |= 1ULL << (gram >> 54 & 63)
                out[kept] = gram
                kept += 1
        return kept

    def count_grams(self, const int32_t[::1] rows, int step):
        cdef uint32_t grams[MAX_GRAMS]
        cdef const int64_t* starts
        cdef const uint8_t* text = &self.values.text[0]
        cdef int32_t* counts = &self.gram_counts[0]
        cdef uint8_t* logs = &self.gram_logs[0]
        cdef Py_ssize_t place, field, at, found
        cdef bint is_bulk = len(rows) > BULK
        with nogil:
            for place in range(len(rows)):
                starts = &self.values.starts[rows[place] * self.values.width]
                for field in range(self.values.width):
                    found = text_grams(text + starts[field], starts[field + 1] - starts[field], field, grams)
                    for at in range(found):
                        counts[grams[at]] += step
                    for at in range(0 if is_bulk else found):
                        logs[grams[at]] = rough_log(counts[grams[at]])
            for at in range(1 << GRAM_BITS if is_bulk else 0):
                logs[at] = rough_log(counts[at])

    cdef void _enter(self, uint64_t hash, int32_t row) noexcept nogil:
        cdef Key* key = self.find(hash)
        cdef const int32_t* old
        cdef int32_t* rows
        cdef int length, at
        self.keys_used += key.hash == 0
        if key.count == 0:
            key.hash, key.count, key.place = hash, 1, row
            return
        old = self.holders(key, &length)
        key.count += 1
        if length == LISTED:
            return
        if key.place >= 0 or length == self.pool[-key.place + ROOM]:
            rows = &self.pool[self.pool_used + 2]
            rows[ROOM] = 4 * length
            for at in range(length):
                rows[at] = old[at]
            key.place = -(self.pool_used + 2)
            self.pool_used += 2 + rows[ROOM]
        rows = &self.pool[-key.place]
        rows[length], rows[LENGTH] = row, length + 1

    cdef void _leave(self, uint64_t hash, int32_t row) noexcept nogil:
        cdef Key* key = self.find(hash)
        cdef int32_t* rows
        cdef int at
        key.count -= 1
        if key.place < 0:
            rows = &self.pool[-key.place]
            for at in range(rows[LENGTH]):
                if rows[at] == row:
                    rows[LENGTH] -= 1
                    rows[at] = rows[rows[LENGTH]]
                    return


cdef inline bint is_among(uint64_t hash, const uint64_t* hashes, int count) noexcept nogil:
    cdef int at
    for at in range(count):
        if hashes[at] == hash:
            return True
    return False
