"""Improves lists of near neighbours by following the neighbours' own lists, 16 points at a time."""

cimport cython
cimport isopleth.algorithms.core.inlining
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address, prefetch
from isopleth.algorithms.neighbors.simd.evaluator cimport Pairing, Evaluator
from isopleth.algorithms.core.lanes cimport add, every, first_lane, lanes, load, maximum, minimum, store

import numpy as np

cdef enum:
    # The state of a listed neighbour, in bits. If it was FOUND in this round, all its links are to be followed;
    # otherwise only its new links are.
    FOUND = 1
    FOLLOWED = 2
    STATE_BITS = 2
    ALL_LANES = 0xFFFF
    LAST_STAMP = 0xFFFF


# A listed neighbour: the leading bits of its surrogate distance, then its number, then its state. Read as doubles,
# entries sort by distance, so a list takes a new one in a few SIMD steps. An empty place is infinity.
cdef union Entry:
    double value
    int64_t bits

cdef int64_t BELOW_DISTANCE = (<int64_t>1 << 31 + STATE_BITS) - 1


cdef inline double distance_of(Entry entry) noexcept nogil:
    entry.bits &= ~BELOW_DISTANCE
    return entry.value


cdef inline int32_t point_of(Entry entry) noexcept nogil:
    return entry.bits >> STATE_BITS & 0x7FFFFFFF if entry.value < INFINITY else -1


@cython.final
cdef class NeighbourGraph:
    """Each point's `others` nearest so far, and the links that a round of search follows.

    A round reads only the links and writes only each point's own list, so threads do not change the result.
    """

    cdef double[:, ::1] entries  # a row is a 0, the list, and room up to a whole number of lanes
    cdef Py_ssize_t others
    cdef int32_t[:, ::1] links
    cdef uint8_t[::1] new_links, old_links
    cdef Pairing pairing
    cdef list idle_searchers

    def __init__(self, Pairing pairing, Py_ssize_t others):
        cdef Py_ssize_t size = pairing.references.size
        self.pairing, self.others, self.idle_searchers = pairing, others, []
        self.entries = np.full((size, 1 + (others + LANES - 1) // LANES * LANES), INFINITY)
        self.entries[:, 0] = 0
        self.links = np.empty((size, 0), np.int32)
        self.new_links, self.old_links = np.zeros(size, np.uint8), np.zeros(size, np.uint8)

    cdef inline Entry* list_of(self, int32_t point) noexcept nogil:
        return <Entry*>&self.entries[point, 1]

    def link(self, Py_ssize_t degree):
        """Link points both ways, nearest first, while there is room. New links fill a row from its start, and
        old ones from its end."""
        cdef Py_ssize_t point, slot, size = self.entries.shape[0]
        kept = np.empty((degree, size))
        cdef Entry* by_rank = <Entry*>address(kept)
        cdef const Entry* last_links = by_rank + (degree - 1) * size
        cdef Entry entry
        self.links = np.empty((size, 2 * degree), np.int32)
        self.new_links[:], self.old_links[:] = 0, 0
        with nogil:
            for point in range(size):
                for slot in range(degree):
                    entry = by_rank[slot * size + point] = self.list_of(point)[slot]
                    if entry.value < INFINITY:
                        self.add_link(point, point_of(entry), entry)
                for slot in range(self.others):
                    self.list_of(point)[slot].bits &= ~(FOUND | FOLLOWED)
            for slot in range(degree):
                for point in range(size):
                    entry = by_rank[slot * size + point]
                    # A point that is nearer than the other's last link is among its links already.
                    if entry.value < INFINITY and distance_of(entry) >= distance_of(last_links[point_of(entry)]):
                        self.add_link(point_of(entry), point, entry)

    cdef inline void add_link(self, int32_t point, int32_t other, Entry entry) noexcept nogil:
        if self.new_links[point] + self.old_links[point] < self.links.shape[1]:
            if entry.bits & FOUND:
                self.links[point, self.new_links[point]] = other
                self.new_links[point] += 1
            else:
                self.old_links[point] += 1
                self.links[point, self.links.shape[1] - self.old_links[point]] = other

    def smooth(self, Py_ssize_t degree, const double[:, ::1] places, double[:, ::1] sums, tuple span):
        """Add up the places, of 16 numbers, of each point and its first neighbours. It stands in for any it lacks."""
        cdef Py_ssize_t point, slot, start = span[0], stop = span[1]
        cdef int32_t other
        cdef lanes total
        with nogil:
            for point in range(start, stop):
                total = load(&places[point, 0])
                for slot in range(degree):
                    other = point_of(self.list_of(point)[slot])
                    total = add(total, load(&places[other if other >= 0 else point, 0]))
                store(&sums[point, 0], total)

    def improve(self, const int32_t[::1] order, Py_ssize_t window, tuple span):
        """Search from the points in a span of `order`, starting with those within `window` places of them."""
        cdef Searcher searcher = self.idle_searchers.pop() if self.idle_searchers else Searcher(self.pairing)
        searcher.graph = self
        cdef Py_ssize_t first = span[0], stop = span[1], at, slot
        with nogil:
            while first < stop:
                searcher.begin(&order[first], min(<Py_ssize_t>LANES, stop - first))
                for at in range(first + LANES, min(first + 2 * LANES, stop)):
                    for slot in range(0, self.others + 8, 8):
                        prefetch(self.list_of(order[at]) + slot)
                # From the group outwards, so that the nearest come first and fewer are listed in vain.
                for at in range(window + LANES // 2):
                    if first + LANES // 2 + at < order.shape[0]:
                        searcher.offer(order[first + LANES // 2 + at])
                    if 0 < first + LANES // 2 - at <= order.shape[0]:
                        searcher.offer(order[first + LANES // 2 - at - 1])
                searcher.follow_links()
                first += LANES
        searcher.graph = None
        self.idle_searchers.append(searcher)

    def measure(self, Pairing pairing, int32_t[:, ::1] indices, double[:, ::1] surrogates, const int32_t[::1] points):
        """Fill the rows of these points with each itself and its first neighbours, in order under `pairing`."""
        cdef Evaluator evaluator = Evaluator(pairing)
        cdef Py_ssize_t first, start, place, row, width = indices.shape[1]
        cdef int32_t references[LANES]
        cdef uint16_t wanted[LANES]
        cdef double cutoffs[LANES]
        cdef int lane, slot, count
        cdef double value
        store(cutoffs, every(INFINITY))
        with nogil:
            for row in range(points.shape[0]):
                lane = row % LANES
                if not lane:
                    evaluator.load(&points[row], min(<Py_ssize_t>LANES, points.shape[0] - row))
                first = points[row]
                indices[first, 0], surrogates[first, 0] = first, 0
                start = 1
                while start < width:
                    count = min(<Py_ssize_t>LANES, width - start)
                    for slot in range(count):
                        references[slot] = point_of(self.list_of(first)[start - 1 + slot])
                        wanted[slot] = (references[slot] >= 0) << lane
                    evaluator.measure(references, count, wanted, cutoffs)
                    for slot in range(count):
                        place, value = start + slot, evaluator.tile[slot * LANES + lane] if wanted[slot] else INFINITY
                        while surrogates[first, place - 1] > value:
                            indices[first, place], surrogates[first, place] = indices[first, place - 1], surrogates[first, place - 1]
                            place -= 1
                        indices[first, place], surrogates[first, place] = references[slot] if wanted[slot] else -1, value
                    start += count


@cython.final
cdef class Searcher:
    """One thread's search. Whatever one lane leads to is measured for all of them."""

    cdef NeighbourGraph graph  # only during a search: a cycle would keep the graph's memory until the next collection
    cdef Evaluator evaluator
    # For each point: in the high bits the last search that met it, in the low 16 the lanes that know it.
    cdef uint32_t[::1] marks
    cdef uint32_t stamp
    cdef const int32_t* points
    cdef int count, waiting_count
    cdef int32_t waiting[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef Entry* lists[LANES]
    cdef unsigned unfinished  # the lanes that may have an entry to follow

    def __init__(self, Pairing pairing):
        self.evaluator, self.marks = Evaluator(pairing), np.zeros(pairing.references.size, np.uint32)

    cdef inline uint32_t mark_of(self, int32_t point) noexcept nogil:
        return max(self.marks[point], self.stamp)

    cdef void begin(self, const int32_t* points, int count) noexcept nogil:
        cdef Py_ssize_t lane, slot, others = self.graph.others
        cdef int32_t known
        if self.stamp >> LANES == LAST_STAMP:
            memset(&self.marks[0], 0, self.marks.shape[0] * sizeof(uint32_t))
            self.stamp = 0
        self.points, self.count = points, count
        self.stamp += 1 << LANES
        self.evaluator.load(points, count)
        store(self.cutoffs, every(-1))
        for lane in range(count):
            self.lists[lane] = self.graph.list_of(points[lane])
            self.cutoffs[lane] = distance_of(self.lists[lane][others - 1])
            self.marks[points[lane]] = self.mark_of(points[lane]) | 1 << lane
            for slot in range(others):
                known = point_of(self.lists[lane][slot])
                if known >= 0:
                    self.marks[known] = self.mark_of(known) | 1 << lane

    cdef inline void offer(self, int32_t point) noexcept nogil:
        cdef uint16_t wanted = self.evaluator.loaded & ~self.mark_of(point)
        self.marks[point] = self.stamp | ALL_LANES
        self.waiting[self.waiting_count], self.wanted[self.waiting_count] = point, wanted
        self.waiting_count += wanted != 0
        if self.waiting_count == LANES:
            self.measure_waiting()

    cdef void measure_waiting(self) noexcept nogil:
        cdef unsigned nearer, found = self.evaluator.measure(self.waiting, self.waiting_count, self.wanted, self.cutoffs)
        cdef int slot, lane
        self.waiting_count = 0
        while found:
            slot = first_lane(found)
            found &= found - 1
            nearer = self.wanted[slot]
            self.unfinished |= nearer
            while nearer:
                lane = first_lane(nearer)
                nearer &= nearer - 1
                self.insert(lane, self.waiting[slot], self.evaluator.tile[slot * LANES + lane])

    cdef inline void insert(self, int lane, int32_t point, double distance) noexcept nogil:
        cdef Py_ssize_t others = self.graph.others, at = (others - 1) // LANES * LANES
        cdef double* entries = <double*>self.lists[lane]
        cdef Entry entry
        entry.value = distance + 0.0
        entry.bits = entry.bits & ~BELOW_DISTANCE | <int64_t>point << STATE_BITS | FOUND
        while at >= 0:
            store(entries + at, minimum(maximum(every(entry.value), load(entries + at - 1)), load(entries + at)))
            at -= LANES
        self.cutoffs[lane] = distance_of(self.lists[lane][others - 1])

    cdef void follow_links(self) noexcept nogil:
        cdef int lane
        self.unfinished = 0
        if self.graph.links.shape[1]:
            self.unfinished = self.evaluator.loaded
            for lane in range(self.count):
                self.offer_links(self.points[lane], False)
        while self.unfinished or self.waiting_count:
            if not self.unfinished:
                self.measure_waiting()
                self.unfinished *= self.graph.links.shape[1] > 0
            for lane in range(self.count):
                if self.unfinished >> lane & 1:
                    self.follow_nearest(lane)

    cdef inline void follow_nearest(self, int lane) noexcept nogil:
        """Offer the links of the lane's nearest entry that has not been followed, if there is one."""
        cdef Entry* entry = self.lists[lane]
        cdef Entry* end = entry + self.graph.others
        while entry < end and entry.bits & FOLLOWED:
            entry += 1
        if entry == end or entry.value == INFINITY:
            self.unfinished &= ~(1 << lane)
            return
        entry.bits |= FOLLOWED
        if entry + 1 < end and entry[1].value < INFINITY:
            prefetch(&self.graph.links[point_of(entry[1]), 0])
        self.offer_links(point_of(entry[0]), entry.bits & FOUND)

    cdef inline void offer_links(self, int32_t point, bint old_too) noexcept nogil:
        cdef Py_ssize_t i, room = self.graph.links.shape[1]
        for i in range(self.graph.new_links[point]):
            self.offer(self.graph.links[point, i])
        for i in range(room - self.graph.old_links[point] * old_too, room):
            self.offer(self.graph.links[point, i])
