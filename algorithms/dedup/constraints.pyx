"""Disjoint sets of points that may join only as decisions, rules and sources allow.

A constraint is checked between whole sets, so no chain of merges gets around it.
"""

import numpy as np

cimport cython

cdef enum:
    # The lanes: the points that a set is to stay apart from, its sources, and its values of each agreeing field.
    APART
    SOURCE
    AGREEING
    # Rules can split the holders of one key into many sets. A holder tries this many, which bounds the work.
    MAX_RIVALS = 1024


@cython.final
cdef class ConstrainedSets:
    """`apart` holds pairs of points. `agreeing` has a column for each field, in which 0 is blank, as a source of -1 is."""

    def __init__(self, apart, sources, agreeing):
        lanes = [(apart.ravel(), apart[:, ::-1].ravel())]
        for column in (sources + 1, *agreeing.T):
            lanes.append((np.flatnonzero(column), column[column != 0]))
        self.parents = np.arange(len(sources), dtype=np.int32)
        self.first = np.full((len(sources), len(lanes)), -1, np.int32)
        self.lengths = np.zeros((len(sources), len(lanes)), np.int32)
        self.entries = np.concatenate([entries for _, entries in lanes], dtype=np.uint64, casting="unsafe")
        self.following = np.empty(len(self.entries), np.int32)
        cdef const int32_t[::1] owners
        cdef int32_t at = 0, lane, place
        for lane in range(len(lanes)):
            owners = lanes[lane][0].astype(np.int32)
            for place in range(len(owners)):
                self.following[at], self.first[owners[place], lane] = self.first[owners[place], lane], at
                self.lengths[owners[place], lane] += 1
                at += 1

    def roots(self):
        result = np.empty(len(self.parents), np.int32)
        cdef int32_t[::1] found = result
        cdef int32_t point
        for point in range(len(found)):
            found[point] = self.find(point)
        return result

    def are_open(self, const int32_t[::1] a, const int32_t[::1] b, Rank rank):
        """Whether each pair is in two sets that may join."""
        result = np.zeros(len(a), np.uint8)
        cdef unsigned char[::1] is_open = result
        cdef Py_ssize_t at
        cdef int32_t one, other
        with nogil:
            for at in range(len(a)):
                one, other = self.find(a[at]), self.find(b[at])
                is_open[at] = one != other and self.allows(one, other, rank)
        return result.view(bool)

    def join(self, const int32_t[::1] a, const int32_t[::1] b, Rank rank):
        """Takes the pairs in their order, and tells which of them joined two sets."""
        result = np.zeros(len(a), np.uint8)
        cdef unsigned char[::1] made = result
        cdef Py_ssize_t at
        cdef int32_t one, other
        with nogil:
            for at in range(len(a)):
                one, other = self.find(a[at]), self.find(b[at])
                if one != other and self.allows(one, other, rank):
                    self.unite(one, other)
                    made[at] = True
        return result.view(bool)

    def join_equal(self, const int32_t[::1] points, const uint64_t[::1] keys):
        """Joins each point to the latest set with its key that may take it. Equal keys are adjacent.

        Returns the earlier point that each was joined to, or -1.
        """
        result = np.full(len(points), -1, np.int32)
        cdef int32_t[::1] partners = result, rivals = np.empty(len(points), np.int32)
        cdef Py_ssize_t at, count = 0, rival
        cdef int32_t one, other
        with nogil:
            for at in range(len(points)):
                if at and keys[at] != keys[at - 1]:
                    count = 0
                one = self.find(points[at])
                for rival in range(count - 1, max(count - MAX_RIVALS, 0) - 1, -1):
                    other = self.find(rivals[rival])
                    if one == other:
                        break
                    if self.allows(one, other, MATCHED):
                        self.unite(one, other)
                        partners[at] = rivals[rival]
                        break
                else:
                    rivals[count], count = points[at], count + 1
        return result

    cdef int32_t find(self, int32_t point) noexcept nogil:
        while self.parents[point] != point:
            self.parents[point] = self.parents[self.parents[point]]
            point = self.parents[point]
        return point

    cdef bint allows(self, int32_t one, int32_t other, Rank rank) noexcept nogil:
        """Of two roots. Where a decision has given a set two values of a field, either may join it."""
        cdef int32_t at
        cdef int lane
        for lane in range(self.first.shape[1] if rank != DECIDED else 0):
            if self.lengths[one, lane] > self.lengths[other, lane]:
                one, other = other, one
            at = self.first[one, lane] if lane != SOURCE or rank == SCORED else -1
            while at >= 0:
                if lane == APART:
                    if self.find(<int32_t>self.entries[at]) == other:
                        return False
                elif self.holds(other, lane, self.entries[at]) == (lane == SOURCE):
                    return False
                at = self.following[at]
        return True

    cdef bint holds(self, int32_t root, int lane, uint64_t entry) noexcept nogil:
        cdef int32_t at = self.first[root, lane]
        while at >= 0 and self.entries[at] != entry:
            at = self.following[at]
        return at >= 0

    cdef void unite(self, int32_t one, int32_t other) noexcept nogil:
        """Of two roots. In each lane, the shorter chain moves."""
        cdef int32_t kept = min(one, other), taken = max(one, other), at, following
        cdef int lane
        self.parents[taken] = kept
        for lane in range(self.first.shape[1]):
            at = self.first[taken, lane]
            if self.lengths[taken, lane] > self.lengths[kept, lane]:
                at, self.first[kept, lane] = self.first[kept, lane], at
                self.lengths[kept, lane] = self.lengths[taken, lane]
            while at >= 0:
                following = self.following[at]
                if lane < AGREEING or not self.holds(kept, lane, self.entries[at]):
                    self.following[at], self.first[kept, lane] = self.first[kept, lane], at
                    self.lengths[kept, lane] += 1
                at = following
