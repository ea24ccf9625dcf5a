"""An inverted index that takes additions and removals, and counts the holders of each value and word.

A record's keys are its whole content, its values, their words, and some pairs of fields taken together. Unless
the table is huge, so are adjacent words run together and a sample of 4-grams. No key names its field, so text
in the wrong field is still found.
"""

import numpy as np

cimport cython
from libc.stdint cimport int64_t

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.core.memory cimport prefetch
from isopleth.algorithms.dedup.letters cimport LETTER, MAX_LETTERS, text_hash, word_end
from isopleth.algorithms.dedup.values cimport NUMBER, PLACE, TEXT

from isopleth.algorithms.dedup.values import with_room

cdef enum:
    GRAM_LETTERS = 4  # shorter grams are too common to be keys, and longer ones seldom escape a typo
    KEYED = 100  # letters of one value that give grams, so that a long text does not fill the index
    PREFIX = 4  # letters of free text that are joined to another field; the start is mistyped least
    JOINED_LEVEL = 5  # of the bucket that is joined to another field: an eighth of a number or a degree
    # In the pool, a list's capacity and length stand at these offsets before its rows.
    ROOM = -2
    LENGTH = -1
    AHEAD = 24  # keys between asking for memory and using it
    KEYS_PER_PAGE = 256
    SEEN_WORDS = 16  # a filter of 1,024 bits finds repeated keys

KEY = np.dtype([("hash", np.uint64), ("count", np.int32), ("place", np.int32)])


@cython.final
cdef class InvertedIndex:
    def __init__(self, Values values, gram_stride, joined):
        """One 4-gram in `gram_stride`, a power of two or 0 for none, is a key. So is each `joined` pair."""
        self.values, self.gram_stride = values, gram_stride
        self.joined = np.array(joined, np.int32).reshape(-1, 2)
        self.max_keys = values.width * (2 * MAX_LETTERS + KEYED + 2) + len(self.joined) + 1
        self.keys = np.zeros(2048, KEY)
        self.pool, self.held = np.zeros(1, np.int32), np.zeros(1, np.uint8)

    def rows(self):
        return np.flatnonzero(self.held).astype(np.int32)

    def reserve(self, rows):
        """Makes room for a first load at once. Its memory is claimed from the system here, without the GIL."""
        cdef Py_ssize_t slots = 1 << int(12 * rows + 1024).bit_length(), at
        if not self.size and slots > len(self.keys):
            self._rehash(slots)
            self.pool = with_room(self.pool, 32 * rows)
            with nogil:
                for at in range(slots // KEYS_PER_PAGE):
                    self.keys[at * KEYS_PER_PAGE].count = 0

    def keys_for(self, const int32_t[::1] rows):
        """The rows' keys, and where each row's keys end. It may run beside `add`."""
        cdef uint64_t[::1] hashes = np.empty(self.max_keys + 5 * self.values.width * len(rows), np.uint64)
        cdef int64_t[::1] ends = np.empty(len(rows), np.int64)
        cdef Py_ssize_t at, count = 0
        with nogil:
            for at in range(len(rows)):
                if at + 8 < len(rows):
                    self.values.fetch(rows[at + 8], rows[at + 4])
                if count + self.max_keys > len(hashes):
                    with gil:
                        hashes = with_room(hashes, count + self.max_keys)
                count += self.keys_of(rows[at], &hashes[count])
                ends[at] = count
        return np.asarray(hashes)[:count], np.asarray(ends)

    def add(self, const int32_t[::1] rows, const uint64_t[::1] hashes, const int64_t[::1] ends):
        """Takes what `keys_for` gave."""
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
        cdef uint64_t[::1] hashes = np.empty(self.max_keys, np.uint64)
        cdef Py_ssize_t at, key
        with nogil:
            for at in range(len(rows)):
                for key in range(self.keys_of(rows[at], &hashes[0])):
                    self._leave(hashes[key], rows[at])
                self.held[rows[at]] = False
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
        cdef int count = 0, kept = 0, length, start, end, previous
        cdef uint64_t window, gram
        cdef uint64_t seen[SEEN_WORDS]
        out[0] = self.values.contents[row]
        count += out[0] != 0
        for field in range(self.values.width):
            if not hashes[field]:
                continue
            out[count] = hashes[field]
            count += 1
            if self.values.kinds[field] == PLACE:
                out[count] = self._coarse(row, field)
                count += 1
            if self.values.kinds[field] >= NUMBER:
                continue
            text = &self.values.text[self.values.starts[first + field]]
            length = self.values.starts[first + field + 1] - self.values.starts[first + field]
            start, previous, window = 0, 0, 0
            while start < length:
                end = word_end(text, start, length)
                if end - start < length:
                    out[count] = text_hash(text + start, end - start)
                    count += 1
                if self.gram_stride and 0 < start < KEYED:
                    out[count] = text_hash(text + previous, end - previous)
                    count += 1
                previous, start = start, end
            for at in range(min(length, KEYED) + 1 if self.gram_stride else 0):
                window = (window << 7 | (text[at] & LETTER if at < length else 0)) & (1 << 7 * GRAM_LETTERS) - 1
                gram = mixed(~window)
                if at >= GRAM_LETTERS - 2 and (gram >> 48) & (self.gram_stride - 1) == 0:
                    out[count] = gram
                    count += 1
        for at in range(len(self.joined)):
            if hashes[self.joined[at, 0]] and hashes[self.joined[at, 1]]:
                out[count] = mixed(self._coarse(row, self.joined[at, 0]) + self._coarse(row, self.joined[at, 1]))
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

    cdef uint64_t _coarse(self, Py_ssize_t row, int field) noexcept nogil:
        """What duplicates are likely to share of a value: its bucket, the start of free text, or all of it."""
        cdef Py_ssize_t cell = row * self.values.width + field, start = self.values.starts[cell]
        cdef int kind = self.values.kinds[field]
        if kind == NUMBER or kind == PLACE:
            return self.values.bucket(row, field, JOINED_LEVEL)
        if kind == TEXT:
            return text_hash(&self.values.text[start], min(self.values.starts[cell + 1] - start, PREFIX))
        return self.values.hashes[cell]

    def coarse_hashes(self, const int32_t[::1] rows):
        """What `joined` would take of each field of these rows; 0 for a blank."""
        result = self.values.value_hashes[rows]
        cdef uint64_t[:, ::1] hashes = result
        cdef Py_ssize_t at, field
        for at in range(len(rows)):
            for field in range(self.values.width):
                hashes[at, field] = hashes[at, field] and self._coarse(rows[at], field)
        return result

    def equal_to(self, const int32_t[::1] rows):
        """For each row, the first of those here that have its content and its source; -1 if there is none."""
        result = np.full(len(rows), -1, np.int32)
        cdef int32_t[::1] equal = result
        cdef Values values = self.values
        cdef const int32_t* holders
        cdef Py_ssize_t at
        cdef int32_t row, other
        cdef int count, holder
        for at in range(len(rows)):
            row = rows[at]
            holders = self.holders(self.find(values.contents[row]), &count)
            for holder in range(count):
                other = holders[holder]
                if values.sources[other] == values.sources[row] and (equal[at] < 0 or values.precedes(other, equal[at])):
                    equal[at] = other
        return result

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
