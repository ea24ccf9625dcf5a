"""Borůvka's spanning forest: in each round, every component takes its lightest edge.

Threads share nothing that changes during a search, so the edges do not depend on their number or timing.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address, aligned, prefetch
from isopleth.algorithms.lanes cimport (
    every, first_lane, lanes, least, less, load, load_whole, lowest, magnitude, most, pick, store, sub, where,
)

import numpy as np

include "nearest_outside.pxi"


cdef extern from *:
    """
    static inline void lower_to(double *shared, double value) {
        double seen;
        __atomic_load(shared, &seen, __ATOMIC_RELAXED);
        while (value < seen && !__atomic_compare_exchange(shared, &seen, &value, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    }
    """
    void lower_to(double* shared, double value) nogil

cdef enum:
    REMEMBERED = 64
    # In place of a point's target.
    UNKNOWN = -1
    NOT_LISTED = -2  # its listed neighbours are all in its component


# Doubles from zero up are ordered as their bits, and whole numbers are chosen between without a branch.
cdef union Ordered:
    double value
    int64_t bits


cdef struct Recent:
    # The lightest edges that one chunk has found, by component.
    int32_t components[REMEMBERED]
    double weights[REMEMBERED]


@cython.final
cdef class Boruvka:
    cdef readonly Py_ssize_t component_count, edge_count
    cdef readonly object a, b, edge_keys
    cdef KdTree tree
    cdef object index
    cdef list kept
    cdef Py_ssize_t size, slots
    cdef int32_t largest
    cdef double limit, slack
    cdef const int32_t* neighbours
    cdef const double* keys
    cdef bint keys_matter
    # For each point: its lightest edge out weighs between its floor and the weight of the edge to its target.
    cdef const double* given_cores
    cdef double* cores
    cdef double* floors
    cdef double* weights
    cdef int32_t* targets
    cdef int32_t* components
    cdef int32_t* proposals
    # For each component.
    cdef double* bounds
    cdef int32_t* lightest
    cdef int32_t* renamed
    cdef int32_t* sizes
    cdef double* node_cores
    cdef int32_t* node_components

    def __init__(self, index, slack, search, keys_matter, limit):
        """`keys_matter` if a listed neighbour can be beyond the core distance. Edges are lighter than `limit`."""
        cdef KdTree tree = index.tree
        cdef Py_ssize_t point, padded = tree.leaves * LANES
        self.index, self.tree, self.slack, self.limit = index, tree, slack, limit
        self.size = self.component_count = tree.size
        self.neighbours, self.keys = <const int32_t*>address(search.indices), <const double*>address(search.keys)
        self.slots, self.keys_matter = search.indices.shape[1], keys_matter
        self.a, self.b, self.edge_keys = np.empty(self.size, np.int32), np.empty(self.size, np.int32), np.empty(self.size)
        reals, whole = np.empty(4 * padded + 2 * tree.leaves + 8), np.empty(6 * padded + 2 * tree.leaves, np.int32)
        self.kept = [search, reals, whole]
        self.given_cores, self.cores = <const double*>address(search.cores), <double*>aligned(reals)
        self.floors, self.weights = self.cores + padded, self.cores + 2 * padded
        self.node_cores = self.cores + 3 * padded
        self.bounds = self.node_cores + 2 * tree.leaves
        self.targets = <int32_t*>address(whole)
        self.proposals, self.lightest = self.targets + padded, self.targets + 2 * padded
        self.renamed, self.sizes = self.targets + 3 * padded, self.targets + 4 * padded
        self.components, self.node_components = self.targets + 5 * padded, self.targets + 6 * padded
        for point in range(self.size, padded):
            self.cores[point], self.components[point] = INFINITY, EMPTY

    def begin(self, tuple span):
        """The first round needs no search: a neighbour whose core is no larger than a point's own is its best."""
        cdef Py_ssize_t point, slot, slots = self.slots, start = span[0], stop = span[1]
        cdef int32_t other, target, fits
        cdef double core
        with nogil:
            for point in range(start, stop):
                core = self.cores[point] = self.floors[point] = self.weights[point] = self.given_cores[point]
                target = UNKNOWN
                for slot in reversed(range(point * slots, (point + 1) * slots)):
                    other = self.neighbours[slot]
                    fits = (other >= 0) & (other != point) & (self.given_cores[max(other, 0)] <= core)
                    if self.keys_matter:
                        fits &= self.keys[slot] <= core
                    target ^= (target ^ other) & -fits
                if core >= self.limit:
                    target = NOT_LISTED
                self.components[point], self.sizes[point] = point, 1
                self.targets[point], self.lightest[point] = target, point | (target >> 31)

    def join(self):
        """Add each component's lightest edge, unless a tie has closed a cycle, and number what is left."""
        cdef int32_t* a = <int32_t*>address(self.a)
        cdef int32_t* b = <int32_t*>address(self.b)
        cdef double* keys = <double*>address(self.edge_keys)
        cdef int32_t* parents = self.renamed
        cdef int32_t component, point, one, other, count = 0
        with nogil:
            for component in range(self.component_count):
                parents[component] = component
            for component in range(self.component_count):
                point = self.lightest[component]
                if point < 0:
                    continue
                one, other = root(parents, component), root(parents, self.components[self.targets[point]])
                if one != other:
                    parents[max(one, other)] = min(one, other)
                    a[self.edge_count], b[self.edge_count] = point, self.targets[point]
                    keys[self.edge_count] = self.weights[point]
                    self.edge_count += 1
            # A parent comes before its children, so it already has its new number.
            for component in range(self.component_count):
                if parents[component] == component:
                    self.renamed[component], self.sizes[count] = count, self.sizes[component]
                    count += 1
                else:
                    self.renamed[component] = self.renamed[parents[component]]
                    self.sizes[self.renamed[component]] += self.sizes[component]
            self.component_count, self.largest = count, 0
            for component in range(count):
                self.bounds[component], self.lightest[component] = self.limit, -1
                if self.sizes[component] > self.sizes[self.largest]:
                    self.largest = component
            rename(self.components, self.renamed, self.size)

    def refresh(self, tuple span):
        """Bound the components' lightest edges by those that their points already know."""
        cdef Py_ssize_t index, leaf, start = span[0], stop = span[1], count = 0, stale = 0
        cdef int32_t* listed = self.proposals + start
        cdef int32_t* spent = self.renamed + start
        cdef int32_t point, target
        with nogil:
            for point in range(start, stop):
                listed[count] = point
                count += self.targets[point] != NOT_LISTED
            for index in range(count):
                point = spent[stale] = listed[index]
                target = self.targets[point]
                stale += (target < 0) | (self.components[max(target, 0)] == self.components[point])
            for index in range(stale):
                prefetch(self.neighbours + spent[min(index + 16, stale - 1)] * self.slots)
                self.try_neighbours(spent[index])
            for index in range(count):
                lower_to(self.bounds + self.components[listed[index]], self.weights[listed[index]])
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                self.summarise_leaf(leaf)

    cdef inline void try_neighbours(self, Py_ssize_t point) noexcept nogil:
        cdef const int64_t* cores = <const int64_t*>self.cores
        cdef const int64_t* keys = <const int64_t*>self.keys + point * self.slots
        cdef const int32_t* neighbours = self.neighbours + point * self.slots
        cdef int32_t component = self.components[point], target = NOT_LISTED, other
        cdef int64_t weight
        cdef Ordered key, best
        cdef Py_ssize_t slot
        key.bits, best.value = cores[point], self.limit
        for slot in range(self.slots):
            other = neighbours[slot]
            if other < 0:
                key.value = self.limit
                break
            if self.keys_matter:
                key.bits = max(key.bits, keys[slot])
            weight = max(key.bits, cores[other]) | <int64_t>(-<uint64_t>(self.components[other] == component) >> 1)
            target ^= (target ^ other) & -(weight < best.bits)
            best.bits = min(best.bits, weight)
        self.targets[point], self.weights[point] = target, best.value
        # Whatever is not listed is at least as far as the last that is.
        self.floors[point] = max(self.floors[point], min(best.value, key.value))

    cdef inline void summarise_leaf(self, Py_ssize_t leaf) noexcept nogil:
        cdef lanes cores = load(self.cores + leaf * LANES), components = load_whole(self.components + leaf * LANES)
        cdef unsigned usable = less(cores, every(self.limit))
        cdef int32_t node = self.tree.node_of_leaf[leaf], first = self.components[leaf * LANES + first_lane(usable | 0x8000)]
        cdef unsigned others = less(every(0), magnitude(sub(components, every(first))))
        self.node_components[node] = EMPTY if not usable else MIXED if usable & others else first
        self.node_cores[node] = lowest(cores)

    def summarise_nodes(self):
        cdef const Node* nodes = self.tree.nodes
        cdef int32_t node, right
        for node in range(2 * self.tree.leaves - 2, -1, -1):
            if nodes[node].leaves > 1:
                right = nodes[node].right
                self.node_components[node] = merged(self.node_components[node + 1], self.node_components[right])
                self.node_cores[node] = min(self.node_cores[node + 1], self.node_cores[right])

    def search(self, Py_ssize_t step, tuple span):
        """Search from every `step`-th point that may beat its component's bound. Returns the proposals' span."""
        cdef Py_ssize_t point = span[0], stop = span[1], end = point
        cdef Traversal traversal = Traversal(self.index, self.index.own.pairing, (stop - point) // step + 1)
        cdef int32_t component
        cdef Recent recent
        with nogil:
            for component in range(REMEMBERED):
                recent.components[component] = -1
            while point < stop:
                component = self.components[point]
                # The others all join something, so the largest component can sit the round out.
                if self.floors[point] <= self.bounds[component] and component != self.largest:
                    if self.floors[point] < self.bound(&recent, component):
                        while not traversal.add(point, point // LANES):
                            end = self.search_groups(traversal, &recent, end)
                    elif self.targets[point] >= 0 and self.weights[point] <= self.bounds[component]:
                        self.proposals[end] = point
                        end += 1
                point += step
            end = self.search_groups(traversal, &recent, end)
        return span[0], end

    cdef inline double bound(self, const Recent* recent, int32_t component) noexcept nogil:
        if recent.components[component % REMEMBERED] == component:
            return recent.weights[component % REMEMBERED]
        return self.bounds[component]

    cdef Py_ssize_t search_groups(self, Traversal traversal, Recent* recent, Py_ssize_t end) noexcept nogil:
        cdef int group
        for group in range(traversal.count):
            self.set_out(<Group>traversal.groups[group], recent)
        traversal.search()
        for group in range(traversal.count):
            end = self.take_in(<Group>traversal.groups[group], recent, end)
        traversal.count = 0
        return end

    cdef inline void set_out(self, Group group, const Recent* recent) noexcept nogil:
        cdef Rule* rule = &group.rule
        cdef int32_t point, component
        cdef int lane
        rule.cores, rule.components, rule.slack = self.cores, self.components, self.slack
        rule.node_cores, rule.node_components = self.node_cores, self.node_components
        rule.sole_component = self.components[group.queries[0]]
        for lane in range(LANES):
            point = group.queries[lane if lane < group.count else 0]
            component = self.components[point]
            rule.own_cores[lane], rule.own_components[lane] = self.cores[point], component
            rule.weights[lane], rule.targets[lane] = self.weights[point], self.targets[point]
            rule.cutoffs[lane] = min(self.weights[point], self.bound(recent, component) * self.slack)
            rule.floors[lane] = INFINITY
            store(rule.leaf_floors[lane], every(INFINITY))
            if component != rule.sole_component:
                rule.sole_component = SEVERAL

    cdef inline Py_ssize_t take_in(self, Group group, Recent* recent, Py_ssize_t end) noexcept nogil:
        cdef Rule* rule = &group.rule
        cdef int32_t point, component
        cdef double floor
        cdef int lane
        for lane in range(group.count):
            point, component = group.queries[lane], <int32_t>rule.own_components[lane]
            # Other distances are dropped at the cutoff, with no word of how far past it they are.
            floor = min(rule.floors[lane], lowest(load(rule.leaf_floors[lane]))) if group.plain else rule.cutoffs[lane]
            self.floors[point] = max(self.floors[point], floor)
            self.weights[point], self.targets[point] = rule.weights[lane], rule.targets[lane]
            if rule.targets[lane] >= 0 and rule.weights[lane] <= self.bound(recent, component):
                recent.components[component % REMEMBERED] = component
                recent.weights[component % REMEMBERED] = rule.weights[lane]
                self.proposals[end] = point
                end += 1
        return end

    def choose(self, list spans):
        """Keep each component's lightest proposal. Returns whether there was any."""
        cdef Py_ssize_t start, end, index
        cdef int32_t point, component
        cdef bint found = False
        for start, end in spans:
            for index in range(start, end):
                point = self.proposals[index]
                component = self.components[point]
                if self.lightest[component] < 0 or self.weights[point] < self.bounds[component]:
                    self.lightest[component], self.bounds[component] = point, self.weights[point]
                found = True
        return found


cdef inline int32_t merged(int32_t one, int32_t other) noexcept nogil:
    return other if one == EMPTY or one == other else one if other == EMPTY else MIXED


cdef inline int32_t root(int32_t* parents, int32_t node) noexcept nogil:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


cdef void rename(int32_t* components, const int32_t* renamed, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t point
    for point in range(size):
        components[point] = renamed[components[point]]
