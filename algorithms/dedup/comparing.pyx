"""Compares two records field by field, as people mistype them."""

import numpy as np

from libc.math cimport sqrtf
from libc.stdint cimport int64_t
from libc.string cimport memset

from isopleth.algorithms.dedup.index cimport GRAM_BITS, MOST_GRAMS, rough_log, text_grams, value_key
from isopleth.algorithms.dedup.values cimport LETTER, LONGEST, NINE, WORD_START, word_hashes

cdef extern from * nogil:
    void __builtin_prefetch(const void*)

cdef enum:
    MARKS = 16384
    FEW_GRAMS = 80
    LONGEST_NAME = 16
    SHORTEST_CODE = 4
    PROSE_WORDS = 2

OUTCOME = np.dtype([("level", "u1"), ("swapped", "u1"), ("root_cosine", "u2"), ("others", "i4")])


cdef int edits(const uint8_t* a, int left, const uint8_t* b, int right, int most) noexcept nogil:
    """Insertions, deletions, changes and swaps of neighbours between two texts, or `most` + 1."""
    cdef int best
    while left and right and not (a[0] ^ b[0]) & LETTER:
        a, b, left, right = a + 1, b + 1, left - 1, right - 1
    if not (left and right):
        return min(left + right, most + 1)
    if most == 0 or abs(left - right) > most:
        return most + 1
    best = edits(a + 1, left - 1, b + 1, right - 1, most - 1)
    if best and left > 1 and right > 1 and not ((a[0] ^ b[1]) | (a[1] ^ b[0])) & LETTER:
        best = min(best, edits(a + 2, left - 2, b + 2, right - 2, most - 1))
    if best:
        best = min(best, edits(a + 1, left - 1, b, right, most - 1))
        best = min(best, edits(a, left, b + 1, right - 1, most - 1))
    return best + 1


cdef uint64_t word_bag(const uint8_t* text, int length) noexcept nogil:
    cdef uint64_t words[LONGEST]
    cdef uint64_t bag = 0
    cdef int at
    for at in range(word_hashes(text, length, words)):
        bag += words[at]
    return bag


cdef struct Code:
    const uint8_t* text
    int length


cdef Code code_in(const uint8_t* text, int length) noexcept nogil:
    """The longest word with a digit in a phrase, such as a model number. Text of few words has none."""
    cdef Code best = Code(text, 0)
    cdef int at, word = 0, words = 0
    cdef bint has_digit = False
    for at in range(length):
        has_digit |= text[at] & LETTER <= NINE
        if at + 1 == length or text[at + 1] & WORD_START:
            if has_digit and at + 1 - word > best.length:
                best = Code(text + word, at + 1 - word)
            words += not has_digit
            word, has_digit = at + 1, False
    return best if words >= PROSE_WORDS and best.length >= SHORTEST_CODE else Code(text, 0)


cdef bint holds(const uint8_t* text, int length, Code code) noexcept nogil:
    cdef int start, at
    for start in range(length - code.length + 1 if code.length else 0):
        for at in range(code.length):
            if (text[start + at] ^ code.text[at]) & LETTER:
                break
        else:
            return True
    return False


cdef int code_verdict(const uint8_t* a, int left, const uint8_t* b, int right) noexcept nogil:
    """1 if the longer of two phrases' codes is in both, -1 if each lacks the other's, else 0."""
    cdef Code first = code_in(a, left), second = code_in(b, right)
    cdef bint first_found = holds(b, right, first), second_found = holds(a, left, second)
    if first_found and first.length >= second.length or second_found and second.length >= first.length:
        return 1
    return -(first.length > 0 and second.length > 0 and not first_found and not second_found)


cdef class Comparer:
    """One thread's scratch space. `placeholders` are the hashes of values that say nothing."""

    def __init__(self, Index index, placeholders):
        self.index, self.values, self.placeholders = index, index.values, placeholders
        self.marks = np.zeros(MARKS, np.uint32)
        self.log_size = rough_log(index.size + 20)

    def outcomes(self, const int32_t[::1] a, const int32_t[::1] b):
        result = np.empty((len(a), self.values.width), OUTCOME)
        cdef Outcome[:, ::1] out = result
        cdef Py_ssize_t pair, width = self.values.width
        with nogil:
            for pair in range(len(a)):
                if pair + 4 < len(a):
                    __builtin_prefetch(&self.values.starts[b[pair + 4] * width])
                    __builtin_prefetch(&self.values.hashes[b[pair + 4] * width])
                    __builtin_prefetch(&self.values.contents[b[pair + 4]])
                    __builtin_prefetch(&self.values.text[self.values.starts[b[pair + 2] * width]])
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
                __builtin_prefetch(self.index.home(value_key(hashes[a + field], field)))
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
        cdef const uint8_t* text_a = &self.values.text[self.values.starts[a]]
        cdef const uint8_t* text_b = &self.values.text[self.values.starts[b]]
        cdef int left = self.values.starts[a + 1] - self.values.starts[a]
        cdef int right = self.values.starts[b + 1] - self.values.starts[b]
        cdef int shorter = min(left, right), longer = max(left, right), at, distance, codes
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
        codes = code_verdict(text_a, left, text_b, right) if longer > LONGEST_NAME else 0
        distance = edits(text_a, left, text_b, right, 2) if codes >= 0 else LONGEST
        if distance <= 1 < longer or left == right and word_bag(text_a, left) == word_bag(text_b, right):
            outcome.level = ONE_EDIT
        elif distance == 2 and longer > 3:
            outcome.level = TWO_EDITS
        elif shorter < longer <= LONGEST_NAME and edits(text_a, shorter, text_b, shorter, 0) == 0:
            outcome.level = PREFIX
        else:
            cosine = min(self._cosine(a, b, field), 1)
            # Variants of a product differ in little but their codes.
            cosine = cosine * 0.4 if codes < 0 else 0.5 + cosine / 2 if codes and cosine > 0.05 else cosine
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
        cdef uint32_t first[MOST_GRAMS]
        cdef uint32_t second[MOST_GRAMS]
        cdef uint32_t both[MOST_GRAMS]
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
            __builtin_prefetch(&self.index.gram_logs[first[at]])
            marks[first[at] & mask] = stamp | first[at]
        for at in range(right):
            __builtin_prefetch(&self.index.gram_logs[second[at]])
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
