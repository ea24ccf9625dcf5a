"""An exact index for edit distances, from the characters that strings hold.

A feature is a character with the number of its occurrence, and a signature maps a string's features to 64
bits. An edit changes at most two features, or one and the length; a swap changes none. So the bits that
differ, plus the gap in length, are at most twice the edits. Strings are sorted by length and signature
under a tree of 16 children to a node.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from isopleth.algorithms.distances.simd.patterns cimport text_at
from isopleth.algorithms.core.lanes cimport first_lane

cdef extern from * nogil:
    int ones "__builtin_popcountll"(uint64_t)

cdef enum:
    CHILDREN = 16
    CLASSES = 64  # of characters; FEATURES / CLASSES occurrences of each are told apart


cdef inline int next_feature(uint8_t* occurrences, uint32_t character) noexcept nogil:
    cdef int kind = (character + (character >> 6) * 37) % CLASSES, number = occurrences[kind]
    occurrences[kind] += number < FEATURES // CLASSES - 1
    return number * CLASSES + kind


cdef class SignatureTree:
    def __init__(self, strings):
        cdef const int64_t[::1] offsets = strings.offsets
        cdef const uint32_t[::1] characters = strings.values
        cdef Py_ssize_t row, size = len(strings)
        self.bit_of = feature_bits(offsets, characters)
        signatures = np.empty(size, np.uint64)
        cdef uint64_t[::1] out = signatures
        with nogil:
            for row in range(size):
                out[row] = self.signature(text_at(&offsets[0], &characters[0], row))
        lengths = np.diff(strings.offsets).astype(np.int32)
        order = np.argsort(np.minimum(lengths, 255).astype(np.uint64) << 56 | signatures >> 8)
        self.rows = order.astype(np.int32)
        levels = [[signatures[order], signatures[order], lengths[order], lengths[order]]]
        while len(levels) == 1 or len(levels[len(levels) - 1][0]) > 1:
            below = levels[len(levels) - 1]
            firsts = np.arange(0, len(below[0]), CHILDREN)
            gatherers = np.bitwise_and, np.bitwise_or, np.minimum, np.maximum
            levels.append([gatherer.reduceat(array, firsts) for gatherer, array in zip(gatherers, below)])
        self.in_all, self.in_any, self.shortest, self.longest = map(np.concatenate, zip(*levels))
        self.levels = len(levels)
        for row in range(self.levels):
            self.level_starts[row + 1] = self.level_starts[row] + len(levels[row][0])

    cdef uint64_t signature(self, Text text) noexcept nogil:
        cdef uint8_t[CLASSES] occurrences
        cdef uint64_t signature = 0
        memset(occurrences, 0, CLASSES)
        for i in range(text.length):
            signature |= self.bit_of[next_feature(occurrences, text.characters[i])]
        return signature

    cdef void search(self, Text text, double cutoff, bint relative, Found* found) noexcept nogil:
        cdef SignatureQuery probe = SignatureQuery(self.signature(text), text.length, cutoff, relative)
        if self.rows.shape[0]:
            self.visit(&probe, self.levels - 1, 0, found)

    cdef void visit(self, const SignatureQuery* probe, int level, Py_ssize_t node, Found* found) noexcept nogil:
        cdef int32_t longer = max(probe.length, self.longest[self.level_starts[level] + node]), row, gap
        cdef int allowed = 2 * <int>(probe.cutoff * longer + 1e-6 if probe.relative else probe.cutoff)
        cdef Py_ssize_t child, first = self.level_starts[level - 1] + node * CHILDREN
        cdef int i, count = min(CHILDREN, self.level_starts[level] - first)
        cdef uint64_t signature = probe.signature
        cdef unsigned near = 0
        if found.count > found.limit:
            return
        if level == 1:
            node += self.level_starts[1]
            allowed -= max(0, self.shortest[node] - probe.length, probe.length - self.longest[node])
            for child in range(first, first + count):
                if ones(signature ^ self.in_all[child]) <= allowed:
                    row = self.rows[child]
                    if not found.seen[row]:
                        found.seen[row], found.rows[found.count] = True, row
                        found.count += 1
            return
        for i in range(count):
            child = first + i
            gap = max(0, self.shortest[child] - probe.length, probe.length - self.longest[child])
            near |= (gap + ones(signature & ~self.in_any[child] | self.in_all[child] & ~signature) <= allowed) << i
        while near:
            self.visit(probe, level - 1, node * CHILDREN + first_lane(near), found)
            near &= near - 1


cdef list feature_bits(const int64_t[::1] offsets, const uint32_t[::1] characters):
    """The features that split the strings most evenly get the highest bits; the rest share the low half."""
    cdef Py_ssize_t row, i, size = len(offsets) - 1
    cdef uint8_t[CLASSES] occurrences
    cdef int64_t[::1] counts = np.zeros(FEATURES, np.int64)
    for row in range(size):
        memset(occurrences, 0, CLASSES)
        for i in range(offsets[row], offsets[row + 1]):
            counts[next_feature(occurrences, characters[i])] += 1
    ranks = np.argsort(np.argsort(np.abs(np.asarray(counts) - size / 2), kind="stable"))
    return (np.uint64(1) << np.where(ranks < 64, 63 - ranks, ranks % 32).astype(np.uint64)).tolist()
