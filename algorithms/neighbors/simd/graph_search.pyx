"""Improves lists of near neighbours by following the neighbours' own lists, 16 points at a time."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memmove

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.neighbors.simd.evaluator cimport Pairing, Evaluator
from isopleth.algorithms.core.lanes cimport every, first_lane, store

import numpy as np

cdef enum:
    # The state of a listed neighbour. FOUND is new in this round, so all its links are to be followed. KEPT is
    # from an earlier round, so only its new links are. The other two are those, once followed.
    FOUND, KEPT, FOLLOWED_FOUND, FOLLOWED_KEPT

cdef enum:
    ALL_LANES = 0xFFFF


def nearest_pivots(Pairing pairing, const int32_t[::1] order, const int32_t[:, ::1] runs, uint8_t[::1] choices):
    """Each run is (start, stop) in `order`, then its cell's start, its length and how many pivots it has."""
    cdef Evaluator evaluator = Evaluator(pairing)
    cdef int32_t pivots[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef Py_ssize_t run, at
    cdef int pivot_count, count, slot, step, lane
    cdef double nearest
    store(cutoffs, every(INFINITY))
    with nogil:
        for run in range(runs.shape[0]):
            at, pivot_count = runs[run, 0], runs[run, 4]
            for lane in range(pivot_count):
                pivots[lane] = order[runs[run, 2] + <Py_ssize_t>runs[run, 3] * (2 * lane + 1) // (2 * pivot_count)]
            evaluator.load(pivots, pivot_count)
            while at < runs[run, 1]:
                count = min(<Py_ssize_t>LANES, runs[run, 1] - at)
                for slot in range(count):
                    wanted[slot] = evaluator.loaded
                evaluator.measure(&order[at], count, wanted, cutoffs)
                for slot in range(count):
                    # Ties are spread over the pivots.
                    choices[at + slot] = lane = (at + slot) % pivot_count
                    nearest = INFINITY
                    for step in range(pivot_count):
                        if wanted[slot] >> lane & 1 and evaluator.tile[slot * LANES + lane] < nearest:
                            choices[at + slot], nearest = lane, evaluator.tile[slot * LANES + lane]
                        lane = lane + 1 if lane + 1 < pivot_count else 0
                at += count


@cython.final
cdef class Graph:
    """Each point's `list_size` nearest so far, itself first, and the links that a round of search follows.

    A round reads only the links and writes only each point's own list, so threads do not change the result.
    """

    cdef readonly object indices, surrogates
    cdef int32_t[:, ::1] lists, links
    cdef double[:, ::1] list_surrogates
    cdef uint8_t[:, ::1] states
    cdef uint8_t[::1] new_links, old_links
    cdef Pairing pairing

    def __init__(self, Pairing pairing, Py_ssize_t list_size):
        cdef Py_ssize_t size = pairing.references.size
        self.pairing = pairing
        self.indices, self.surrogates = np.full((size, list_size), -1, np.int32), np.full((size, list_size), INFINITY)
        self.indices[:, 0], self.surrogates[:, 0] = np.arange(size), 0
        self.lists, self.list_surrogates = self.indices, self.surrogates
        self.states = np.full((size, list_size), KEPT, np.uint8)
        self.links = np.empty((size, 0), np.int32)
        self.new_links, self.old_links = np.zeros(size, np.uint8), np.zeros(size, np.uint8)

    def link(self, Py_ssize_t degree):
        """Link points both ways, nearest first, while there is room. New links fill a row from its start, and
        old ones from its end."""
        cdef Py_ssize_t point, slot, size = self.lists.shape[0]
        cdef int32_t other
        self.links = np.empty((size, 2 * degree), np.int32)
        self.new_links[:], self.old_links[:] = 0, 0
        with nogil:
            for point in range(size):
                for slot in range(1, degree + 1):
                    if self.lists[point, slot] >= 0:
                        self.add_link(point, self.lists[point, slot], self.states[point, slot])
            for slot in range(1, degree + 1):
                for point in range(size):
                    other = self.lists[point, slot]
                    # A point that is nearer than the other's last link is among its links already.
                    if other >= 0 and self.list_surrogates[point, slot] >= self.list_surrogates[other, degree]:
                        self.add_link(other, point, self.states[point, slot])
        self.states[:, :] = KEPT

    cdef inline void add_link(self, int32_t point, int32_t other, uint8_t state) noexcept nogil:
        if self.new_links[point] + self.old_links[point] < self.links.shape[1]:
            if state == FOLLOWED_FOUND:
                self.links[point, self.new_links[point]] = other
                self.new_links[point] += 1
            else:
                self.old_links[point] += 1
                self.links[point, self.links.shape[1] - self.old_links[point]] = other

    def improve(self, const int32_t[::1] order, Py_ssize_t window, tuple span):
        """Search from the points in a span of `order`, starting with those within `window` places of them."""
        cdef Searcher searcher = Searcher(self)
        cdef Py_ssize_t first = span[0], stop = span[1], at
        with nogil:
            while first < stop:
                searcher.begin(&order[first], min(<Py_ssize_t>LANES, stop - first))
                for at in range(max(0, first - window), min(order.shape[0], first + LANES + window)):
                    searcher.offer(order[at])
                searcher.follow_links()
                first += LANES


@cython.final
cdef class Searcher:
    """One thread's search. Whatever one lane leads to is measured for all of them."""

    cdef Graph graph
    cdef Evaluator evaluator
    # For each point: in the high bits the last search that met it, in the low 16 the lanes that know it.
    cdef uint32_t[::1] marks
    cdef uint32_t stamp
    cdef const int32_t* points
    cdef int count, waiting_count
    cdef int32_t waiting[LANES]
    cdef uint16_t wanted[LANES]
    cdef double cutoffs[LANES]
    cdef Py_ssize_t next_slots[LANES]

    def __init__(self, Graph graph):
        self.graph, self.evaluator = graph, Evaluator(graph.pairing)
        self.marks = np.zeros(graph.lists.shape[0], np.uint32)

    cdef inline uint32_t mark_of(self, int32_t point) noexcept nogil:
        return max(self.marks[point], self.stamp)

    cdef void begin(self, const int32_t* points, int count) noexcept nogil:
        cdef Py_ssize_t lane, slot, list_size = self.graph.lists.shape[1]
        cdef int32_t known
        self.points, self.count = points, count
        self.stamp += 1 << LANES
        self.evaluator.load(points, count)
        store(self.cutoffs, every(-1))
        for lane in range(count):
            self.cutoffs[lane], self.next_slots[lane] = self.graph.list_surrogates[points[lane], list_size - 1], 0
            for slot in range(list_size):
                known = self.graph.lists[points[lane], slot]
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
        cdef unsigned lanes, found = self.evaluator.measure(self.waiting, self.waiting_count, self.wanted, self.cutoffs)
        cdef int slot, lane
        self.waiting_count = 0
        while found:
            slot = first_lane(found)
            found &= found - 1
            lanes = self.wanted[slot]
            while lanes:
                lane = first_lane(lanes)
                lanes &= lanes - 1
                if self.evaluator.tile[slot * LANES + lane] < self.cutoffs[lane]:
                    self.insert(lane, self.waiting[slot], self.evaluator.tile[slot * LANES + lane])

    cdef inline void insert(self, int lane, int32_t point, double value) noexcept nogil:
        cdef int32_t* indices = &self.graph.lists[self.points[lane], 0]
        cdef double* surrogates = &self.graph.list_surrogates[self.points[lane], 0]
        cdef uint8_t* states = &self.graph.states[self.points[lane], 0]
        cdef Py_ssize_t slot, place = 0, last = self.graph.lists.shape[1] - 1
        for slot in range(last):
            place += surrogates[slot] <= value
        memmove(surrogates + place + 1, surrogates + place, (last - place) * sizeof(double))
        memmove(indices + place + 1, indices + place, (last - place) * sizeof(int32_t))
        memmove(states + place + 1, states + place, last - place)
        surrogates[place], indices[place], states[place] = value, point, FOUND
        self.cutoffs[lane], self.next_slots[lane] = surrogates[last], min(self.next_slots[lane], place)

    cdef void follow_links(self) noexcept nogil:
        cdef bint followed = True
        cdef int lane
        while followed or self.waiting_count:
            if not followed:
                self.measure_waiting()
                followed = True
                continue
            followed = False
            for lane in range(self.count):
                followed |= self.follow_nearest(lane)

    cdef inline bint follow_nearest(self, int lane) noexcept nogil:
        """Offer the links of the lane's nearest entry that has not been followed, if there is one."""
        cdef uint8_t* states = &self.graph.states[self.points[lane], 0]
        cdef Py_ssize_t i, slot = self.next_slots[lane], room = self.graph.links.shape[1]
        while slot < self.graph.lists.shape[1] and states[slot] >= FOLLOWED_FOUND:
            slot += 1
        self.next_slots[lane] = slot
        if slot == self.graph.lists.shape[1] or self.graph.lists[self.points[lane], slot] < 0:
            return False
        cdef int32_t point = self.graph.lists[self.points[lane], slot]
        cdef bint is_new = states[slot] == FOUND
        states[slot] += FOLLOWED_FOUND
        for i in range(self.graph.new_links[point]):
            self.offer(self.graph.links[point, i])
        for i in range(room - self.graph.old_links[point] * is_new, room):
            self.offer(self.graph.links[point, i])
        return True
