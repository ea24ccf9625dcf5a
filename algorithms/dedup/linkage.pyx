"""Average linkage on a graph of neighbours: the likeliest two clusters merge first.

The probability of a merge is the mean of the pairs that were compared between the two clusters. Two halves of one
entity would have one pair, and `PAIRS_PER_MEMBER` more for each further member of the smaller. Any of those that
are missing count as 0, so that one stray pair cannot chain two large clusters.
"""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t

from isopleth.algorithms.core.hashing cimport mixed
from isopleth.algorithms.dedup.constraints cimport SCORED, ConstrainedSets

cdef enum:
    PAIRS_PER_MEMBER = 4  # about half of what ten neighbours each give between the halves of one entity


cdef struct Link:
    # All the pairs between two clusters.
    int32_t ends[2]  # the clusters
    int32_t following[2]  # the next link of each, or -1
    int32_t count  # 0 once the link is spent
    int32_t best  # the likeliest of the pairs
    double total


cdef struct Cluster:
    int32_t first_link
    int32_t links  # how many it has had
    int32_t size
    float weakest  # of its merges


cdef struct Entry:
    float probability
    int32_t link


LINK = np.dtype([("ends", "i4", 2), ("following", "i4", 2), ("count", "i4"), ("best", "i4"), ("total", "f8")])
CLUSTER = np.dtype([("first_link", "i4"), ("links", "i4"), ("size", "i4"), ("weakest", "f4")])
ENTRY = np.dtype([("probability", "f4"), ("link", "i4")])


cdef inline bint precedes(Entry one, Entry other) noexcept nogil:
    return one.probability > other.probability or one.probability == other.probability and one.link < other.link


@cython.final
cdef class AverageLinkage:
    """Pairs come from the likeliest, and ties go to the earlier.

    Two clusters merge only if their `sets` may, and join those. Clusters that were put in one set beforehand
    still grow apart, each by its own pairs, so a decision or a rule joins two whole entities.
    """

    cdef Link[::1] links
    cdef Cluster[::1] clusters
    cdef Entry[::1] heap
    cdef Py_ssize_t waiting, slots_used
    cdef int32_t[::1] slots  # a hash table of links by their ends; a link whose ends change leaves its slot taken
    cdef ConstrainedSets sets
    cdef float floor

    def __init__(
        self, const int32_t[::1] a, const int32_t[::1] b, const float[::1] probabilities, const int32_t[::1] sizes,
        ConstrainedSets sets, float floor,
    ):
        cdef int32_t at
        self.sets, self.floor = sets, floor
        self.links, self.clusters = np.zeros(len(a), LINK), np.empty(len(sizes), CLUSTER)
        self.heap, self.slots = np.empty(len(a) + 1, ENTRY), np.full(4 << int(len(a)).bit_length(), -1, np.int32)
        with nogil:
            for at in range(len(sizes)):
                self.clusters[at] = Cluster(-1, 0, sizes[at], 1)
            for at in range(len(a)):
                self.links[at].count, self.links[at].best, self.links[at].total = 1, at, probabilities[at]
                self.links[at].ends[0], self.links[at].ends[1] = a[at], b[at]
                if self.enter(at, 0, a[at]):
                    self.attach(at, 1, b[at])
                    self.push(at)

    def merge(self):
        """Each merge's likeliest pair, and the least probability of any merge on or beneath it."""
        result = np.empty(len(self.clusters), np.int32), np.empty(len(self.clusters), np.float32)
        cdef int32_t[::1] pairs = result[0]
        cdef float[::1] strengths = result[1]
        cdef Py_ssize_t made = 0
        cdef Entry entry
        cdef Link* link
        cdef int32_t kept, taken, one, other
        with nogil:
            while self.waiting:
                entry = self.pop()
                link = &self.links[entry.link]
                kept, taken = link.ends[0], link.ends[1]
                if not link.count:
                    continue
                if self.probability(link) < entry.probability:
                    self.push(entry.link)
                    continue
                one, other = self.sets.find(kept), self.sets.find(taken)
                if one != other and not self.sets.allows(one, other, SCORED):
                    continue
                if self.clusters[kept].links < self.clusters[taken].links:
                    kept, taken = taken, kept
                strengths[made] = min(self.probability(link), self.clusters[kept].weakest, self.clusters[taken].weakest)
                pairs[made], self.clusters[kept].weakest, link.count = link.best, strengths[made], 0
                if one != other:
                    self.sets.unite(one, other)
                    made += 1
                self.join(kept, taken)
        return result[0][:made], result[1][:made]

    cdef inline float probability(self, const Link* link) noexcept nogil:
        cdef Py_ssize_t one = self.clusters[link.ends[0]].size, other = self.clusters[link.ends[1]].size
        return link.total / max(link.count, min(1 + PAIRS_PER_MEMBER * (min(one, other) - 1), one * other))

    cdef void join(self, int32_t kept, int32_t taken) noexcept nogil:
        """Hands the links of `taken` to `kept`."""
        cdef int32_t at = self.clusters[taken].first_link, following
        cdef int side
        self.clusters[kept].size += self.clusters[taken].size
        while at >= 0:
            side = self.links[at].ends[1] == taken
            following = self.links[at].following[side]
            if self.links[at].count:
                self.enter(at, side, kept)
            at = following

    cdef bint enter(self, int32_t at, int side, int32_t cluster) noexcept nogil:
        """Moves one end of a link. If another link joins the same clusters, that takes its pairs, and this is False."""
        cdef Link* link = &self.links[at]
        cdef Link* twin
        if 2 * self.slots_used > len(self.slots):
            self.rehash()
        cdef int32_t* slot = self.slot(cluster, link.ends[1 - side])
        if slot[0] < 0 or slot[0] == at:
            slot[0], self.slots_used = at, self.slots_used + 1
            self.attach(at, side, cluster)
            return True
        twin = &self.links[slot[0]]
        twin.count, twin.total, twin.best = twin.count + link.count, twin.total + link.total, min(twin.best, link.best)
        link.count = 0
        self.push(slot[0])
        return False

    cdef inline void attach(self, int32_t link, int side, int32_t cluster) noexcept nogil:
        self.links[link].ends[side], self.links[link].following[side] = cluster, self.clusters[cluster].first_link
        self.clusters[cluster].first_link = link
        self.clusters[cluster].links += 1

    cdef int32_t* slot(self, int32_t one, int32_t other) noexcept nogil:
        """That of the link between two clusters, or the empty one where it would go."""
        cdef uint64_t mask = len(self.slots) - 1, at = mixed(<uint64_t>min(one, other) << 32 | max(one, other)) & mask
        cdef const Link* link
        while self.slots[at] >= 0:
            link = &self.links[self.slots[at]]
            if link.count and one in (link.ends[0], link.ends[1]) and other in (link.ends[0], link.ends[1]):
                break
            at = (at + 1) & mask
        return &self.slots[at]

    cdef void rehash(self) noexcept nogil:
        cdef int32_t at
        self.slots[:], self.slots_used = -1, 0
        for at in range(len(self.links)):
            if self.links[at].count:
                self.slot(self.links[at].ends[0], self.links[at].ends[1])[0] = at
                self.slots_used += 1

    cdef void push(self, int32_t link) noexcept nogil:
        cdef Entry entry = Entry(self.probability(&self.links[link]), link)
        cdef Py_ssize_t at = self.waiting
        if not entry.probability >= self.floor:
            return
        if at == len(self.heap):
            with gil:
                self.heap = np.resize(self.heap, 2 * at)
        self.waiting += 1
        while at and precedes(entry, self.heap[(at - 1) // 2]):
            self.heap[at], at = self.heap[(at - 1) // 2], (at - 1) // 2
        self.heap[at] = entry

    cdef Entry pop(self) noexcept nogil:
        self.waiting -= 1
        cdef Entry top = self.heap[0], last = self.heap[self.waiting]
        cdef Py_ssize_t at = 0, child = 1
        while child < self.waiting:
            child += child + 1 < self.waiting and precedes(self.heap[child + 1], self.heap[child])
            if not precedes(self.heap[child], last):
                break
            self.heap[at], at, child = self.heap[child], child, 2 * child + 1
        self.heap[at] = last
        return top
