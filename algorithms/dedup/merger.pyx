"""Merges clusters on the evidence between them as wholes: each field's mean over pairs of their members."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from isopleth.algorithms.dedup.comparison cimport BLANK, RecordComparer, Outcome
from isopleth.algorithms.dedup.values cimport prefetch
from isopleth.algorithms.dedup.evidence cimport MAX_FIELDS, Scale
from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.core.union_find cimport AHEAD, Member, find

cdef enum:
    REPRESENTATIVES = 6  # members that stand for a cluster

cdef double NEVER = -np.inf


@cython.final
cdef class ClusterMerger:
    """Points are places in `rows`. Two that are `apart`, or from one source, never share a cluster.

    `by_singles` adds to the prior log-odds of a merge in which none, one or both of the clusters are single.
    """

    cdef RecordComparer comparer
    cdef Scale scale
    cdef double[3] by_singles
    cdef const int32_t[::1] rows
    cdef const int32_t[:, ::1] apart
    cdef Member[::1] sets
    cdef int32_t[::1] following, last
    cdef uint8_t[::1] restricted
    cdef int64_t[::1] remembered_for
    cdef double[::1] remembered, weakest
    cdef int32_t[:, ::1] ends
    cdef double[::1] strengths
    cdef Py_ssize_t made

    def __init__(self, comparer, scale, by_singles, rows, apart):
        count = len(rows)
        self.comparer, self.scale, self.rows, self.apart = comparer, scale, rows, apart
        self.by_singles = by_singles
        sets = np.ones(count, [("link", np.int32), ("size", np.int32)])
        sets["link"] = self.last = np.arange(count, dtype=np.int32)
        self.sets, self.following = sets, np.full(count, -1, np.int32)
        restricted = np.zeros(count, np.uint8)
        restricted[apart] = True
        self.restricted = restricted
        self.remembered_for = np.full(1 << count.bit_length(), -1, np.int64)
        self.remembered, self.weakest = np.empty(len(self.remembered_for)), np.full(count, np.inf)
        self.ends, self.strengths = np.empty((2, count), np.int32), np.empty(count)

    def merges(self):
        """The two points that made each merge, and the least log-odds on or beneath it."""
        ends = np.asarray(self.ends)
        return ends[0, :self.made], ends[1, :self.made], np.asarray(self.strengths)[:self.made]

    def force(self, const int32_t[:, ::1] together):
        cdef Py_ssize_t pair
        for pair in range(len(together)):
            if find(&self.sets[0], together[pair, 0]) != find(&self.sets[0], together[pair, 1]):
                self.join(together[pair, 0], together[pair, 1], np.inf)

    def founders(self):
        """For each point, the one that names its cluster."""
        cdef int32_t[::1] found = np.empty(len(self.rows), np.int32)
        cdef int32_t point
        for point in range(len(found)):
            found[point] = find(&self.sets[0], point)
        return np.asarray(found)

    def judge(self, const int32_t[::1] a, const int32_t[::1] b):
        """The log-odds of merging the clusters of each pair of points."""
        result = np.empty(len(a))
        cdef double[::1] out = result
        cdef Py_ssize_t pair
        cdef int32_t first, second
        with nogil:
            for pair in range(len(a)):
                first, second = find(&self.sets[0], a[pair]), find(&self.sets[0], b[pair])
                out[pair] = NEVER if self.forbidden(first, second) else self.between(first, second)
        return result

    def sweep(
        self, const int64_t[::1] order, const int32_t[::1] a, const int32_t[::1] b, const double[::1] one_to_one_penalty,
        double[::1] log_odds, int32_t[::1] judged_size, double bar,
    ):
        """Merges along the pairs in `order` that reach `bar`, judging again those that have grown."""
        cdef Py_ssize_t at, pair
        cdef int32_t first, second, size
        with nogil:
            for at in range(len(order)):
                pair = order[at]
                if at + AHEAD < len(order):
                    self.fetch(order[at + AHEAD], order[at + AHEAD // 2], order[at + AHEAD // 4], &a[0], &b[0])
                first, second = find(&self.sets[0], a[pair]), find(&self.sets[0], b[pair])
                size = self.sets[first].size + self.sets[second].size
                if first == second or self.forbidden(first, second):
                    log_odds[pair] = NEVER
                elif size != judged_size[pair]:
                    log_odds[pair], judged_size[pair] = self.between(first, second) - one_to_one_penalty[pair], size
                if log_odds[pair] >= bar:
                    self.join(a[pair], b[pair], log_odds[pair])
                    log_odds[pair] = NEVER

    cdef inline void fetch(
        self, int64_t last, int64_t later, int64_t next, const int32_t* a, const int32_t* b
    ) noexcept nogil:
        """Asks early for the memory that three coming pairs need, each a step further along."""
        prefetch(&a[last])
        prefetch(&b[last])
        prefetch(&self.sets[a[later]])
        prefetch(&self.sets[b[later]])
        self.comparer.values.fetch(self.rows[a[later]], self.rows[a[next]])
        self.comparer.values.fetch(self.rows[b[later]], self.rows[b[next]])

    cdef bint forbidden(self, int32_t first, int32_t second) noexcept nogil:
        cdef const int32_t* sources = &self.comparer.values.sources[0]
        cdef int32_t one = first, other
        cdef Py_ssize_t pair
        while one >= 0 and self.comparer.values.has_sources:
            other = second if sources[self.rows[one]] >= 0 else -1
            while other >= 0:
                if sources[self.rows[one]] == sources[self.rows[other]]:
                    return True
                other = self.following[other]
            one = self.following[one]
        for pair in range(len(self.apart) if self.restricted[first] and self.restricted[second] else 0):
            one, other = find(&self.sets[0], self.apart[pair, 0]), find(&self.sets[0], self.apart[pair, 1])
            if one == first and other == second or one == second and other == first:
                return True
        return False

    cdef double between(self, int32_t first, int32_t second) noexcept nogil:
        cdef Outcome outcomes[MAX_FIELDS]
        cdef float evidence[MAX_FIELDS]
        cdef float sums[MAX_FIELDS]
        cdef int counts[MAX_FIELDS]
        cdef int field, left, right
        cdef int64_t size_a = min(self.sets[first].size, REPRESENTATIVES), size_b = min(self.sets[second].size, REPRESENTATIVES)
        cdef int32_t one = first, other
        cdef int64_t name = mixed(size_a << 32 | first) + mixed(size_b << 32 | second)
        cdef Py_ssize_t place = name & (len(self.remembered) - 1)
        cdef double total = self.scale.prior + self.by_singles[(size_a == 1) + (size_b == 1)]
        if self.remembered_for[place] == name:
            return self.remembered[place]
        for field in range(self.scale.width):
            sums[field] = counts[field] = 0
        for left in range(size_a):
            other = second
            for right in range(size_b):
                self.comparer.compare(self.rows[one], self.rows[other], outcomes)
                self.scale.weigh(outcomes, evidence)
                for field in range(self.scale.width):
                    sums[field] += evidence[field]
                    counts[field] += outcomes[field].level != BLANK
                other = self.following[other]
            one = self.following[one]
        for field in range(self.scale.width):
            total += sums[field] / max(counts[field], 1)
        self.remembered_for[place], self.remembered[place] = name, total
        return total

    cdef void join(self, int32_t a, int32_t b, double log_odds) noexcept nogil:
        cdef int32_t kept = find(&self.sets[0], a), taken = find(&self.sets[0], b)
        cdef const uint64_t* contents = &self.comparer.values.contents[0]
        cdef int lead = self.sets[kept].size - self.sets[taken].size
        if lead < 0 or lead == 0 and contents[self.rows[kept]] > contents[self.rows[taken]]:
            kept, taken = taken, kept
        self.sets[taken].link = kept
        self.sets[kept].size += self.sets[taken].size
        self.following[self.last[kept]], self.last[kept] = taken, self.last[taken]
        self.restricted[kept] |= self.restricted[taken]
        self.weakest[kept] = min(log_odds, self.weakest[kept], self.weakest[taken])
        self.ends[0, self.made], self.ends[1, self.made], self.strengths[self.made] = a, b, self.weakest[kept]
        self.made += 1
