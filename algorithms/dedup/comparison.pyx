"""Compares two records field by field, as people mistype them."""

import numpy as np

cimport cython
from libc.math cimport sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memset

from isopleth.algorithms.dedup.index cimport GRAM_BITS, MAX_GRAMS, rough_log, text_grams, value_key
from isopleth.algorithms.dedup.phrases cimport (
    FEW_WORDS, MANY_WORDS, Text, adds_dialling_code, code_verdict, edits, is_reordered, is_short_form, is_year,
    replaces_word,
)
from isopleth.algorithms.dedup.values cimport LONGEST, prefetch

from isopleth.algorithms.dedup.phrases import load_nicknames

cdef enum:
    MARKS = 16384
    FEW_GRAMS = 80
    LONGEST_NAME = 16

OUTCOME = np.dtype([("level", "u1"), ("swapped", "u1"), ("root_cosine", "u2"), ("others", "i4")])


@cython.final
cdef class RecordComparer:
    """One thread's scratch space. `placeholders` are the hashes of values that say nothing."""

    def __init__(self, InvertedIndex index, placeholders):
        self.index, self.values, self.placeholders = index, index.values, placeholders
        load_nicknames()
        self.marks = np.zeros(MARKS, np.uint32)
        self.log_size = rough_log(index.size + 20)

    def outcomes(self, const int32_t[::1] a, const int32_t[::1] b):
        result = np.empty((len(a), self.values.width), OUTCOME)
        cdef Outcome[:, ::1] out = result
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(len(a)):
                if pair + 4 < len(a):
                    self.values.fetch(b[pair + 4], b[pair + 2])
                    prefetch(&self.values.contents[b[pair + 4]])
                self.compare(a[pair], b[pair], &out[pair, 0])
        return result

    cdef void compare(self, Py_ssize_t a, Py_ssize_t b, Outcome* out) noexcept nogil:
        cdef const uint64_t* hashes = &self.values.hashes[0]
        cdef Py_ssize_t width = self.values.width, field, other, known
        cdef Outcome there, back
        if self.values.contents[a] > self.values.contents[b]:
            a, b = b, a
        a, b = a * width, b * width
        for field in range(width):
            if hashes[a + field] == hashes[b + field]:
                prefetch(self.index.home(value_key(hashes[a + field], field)))
        for field in range(width):
            out[field] = self._cells(a + field, b + field, field)
        for field in range(width):
            if SAME <= out[field].level <= ONE_EDIT or not hashes[a + field]:
                continue
            for other in range(width):
                if hashes[a + field] == hashes[b + other] and not SAME <= out[other].level <= ONE_EDIT:
                    there = self._cells(a + field, b + other, field)
                    back = self._cells(a + other, b + field, other)
                    # A short code found in another field, with nothing in its place, is chance.
                    known = self.values.starts[a + field + 1] - self.values.starts[a + field]
                    if there.level and (known >= 4 or SAME <= back.level <= ONE_EDIT):
                        there.swapped = back.swapped = True
                        out[field], out[other] = there, back
                        break

    cdef Outcome _cells(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t field) noexcept nogil:
        cdef uint64_t first = self.values.hashes[a], second = self.values.hashes[b]
        cdef const int64_t* starts = &self.values.starts[0]
        cdef Text left = Text(&self.values.text[starts[a]], starts[a + 1] - starts[a])
        cdef Text right = Text(&self.values.text[starts[b]], starts[b + 1] - starts[b])
        cdef int shorter = min(left.length, right.length), longer = max(left.length, right.length)
        cdef int at, distance, codes
        # Sources word a long title in their own ways, and the one-to-one constraint keeps variants apart.
        cdef int most_words = FEW_WORDS if self.values.has_sources else MANY_WORDS
        cdef bint refined = self.values.edition > 1
        cdef Outcome outcome = Outcome(BLANK, False, 0, 0)
        cdef float cosine
        if not (first and second):
            return outcome
        for at in range(len(self.placeholders)):
            if self.placeholders[at] == first or self.placeholders[at] == second:
                return outcome
        if first == second:
            outcome.level = SAME
            outcome.others = max(self._holders(a), self._holders(b), 2) - 1
            return outcome
        if refined and is_year(left) and is_year(right):
            outcome.level = COSINE  # any two years are an edit or two apart
            return outcome
        codes = code_verdict(left, right) if longer > LONGEST_NAME else 0
        distance = edits(left, right, 2) if codes >= 0 else LONGEST
        if distance <= 1 < longer or is_reordered(left, right) or refined and adds_dialling_code(left, right):
            outcome.level = ONE_EDIT
        elif refined and is_short_form(left, right):
            outcome.level = PREFIX
        elif distance == 2 and longer > 3:
            outcome.level = TWO_EDITS
        elif shorter < longer <= LONGEST_NAME and edits(
            Text(left.letters, shorter), Text(right.letters, shorter), 0
        ) == 0:
            outcome.level = PREFIX
        else:
            cosine = min(self._cosine(a, b, field), 1)
            # Variants of a product differ in little but their codes, and a family's names in one word.
            if codes < 0:
                cosine *= 0.4
            elif refined and cosine > 0.05 and replaces_word(left, right, most_words):
                cosine *= 0.25 if longer <= 2 * LONGEST_NAME else 0.05
            elif codes and cosine > 0.05:
                cosine = 0.5 + cosine / 2
            outcome.root_cosine = <uint16_t>(sqrtf(cosine) * 65535)
            outcome.level = COSINE + (outcome.root_cosine * STEPS >> 16)
            if cosine < 0.25:
                return outcome
        outcome.others = max(self._holders(a), self._holders(b)) - 1
        return outcome

    cdef int _holders(self, Py_ssize_t cell) noexcept nogil:
        """How many records hold this value, counting its own even if that is not in the index."""
        cdef Py_ssize_t row = cell // self.values.width
        cdef bint held = row < len(self.index.held) and self.index.held[row]
        cdef uint64_t key = value_key(self.values.hashes[cell], cell - row * self.values.width)
        return self.index.find(key).count + (not held)

    cdef float _cosine(self, Py_ssize_t a, Py_ssize_t b, Py_ssize_t field) noexcept nogil:
        cdef uint32_t first[MAX_GRAMS]
        cdef uint32_t second[MAX_GRAMS]
        cdef uint32_t both[MAX_GRAMS]
        cdef uint32_t* marks = &self.marks[0]
        cdef const int64_t* starts = &self.values.starts[0]
        cdef int left = text_grams(&self.values.text[starts[a]], starts[a + 1] - starts[a], field, first)
        cdef int right = text_grams(&self.values.text[starts[b]], starts[b + 1] - starts[b], field, second)
        # Short values keep to the part of the marks that stays in the first cache.
        cdef uint32_t mask = (MARKS if left > FEW_GRAMS else MARKS // 8) - 1, stamp, hit
        cdef int at, shared = 0
        self.stamp += 1 << GRAM_BITS
        if self.stamp == 0:
            memset(marks, 0, sizeof(uint32_t) * MARKS)
            self.stamp = 1 << GRAM_BITS
        stamp = self.stamp
        for at in range(left):
            prefetch(&self.index.gram_logs[first[at]])
            marks[first[at] & mask] = stamp | first[at]
        for at in range(right):
            prefetch(&self.index.gram_logs[second[at]])
            hit = marks[second[at] & mask] == stamp | second[at]
            marks[second[at] & mask] &= hit - 1
            both[shared] = second[at]
            shared += hit
        if not shared:
            return 0
        return self._mass(both, shared) / sqrtf(self._mass(first, left) * self._mass(second, right))

    cdef float _mass(self, const uint32_t* grams, int count) noexcept nogil:
        """The sum of the grams' squared inverse document frequencies."""
        cdef const uint8_t* logs = &self.index.gram_logs[0]
        cdef int total = 0, weight, at
        for at in range(count):
            weight = max(self.log_size - logs[grams[at]], 1)
            total += weight * weight
        return total
