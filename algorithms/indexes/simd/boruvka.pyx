"""Borůvka's spanning forest: in each round, every component takes its lightest edge.

Threads share nothing that changes during a search, so the edges do not depend on their number or timing.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.indexes.memory cimport address, aligned
from isopleth.algorithms.lanes cimport (
    every, first_lane, lanes, least, less, load, lowest, magnitude, most, pick, store, sub, where,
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


cdef struct Recent:
    # The lightest edges that one chunk has found, by component.
    int32_t components[REMEMBERED]
    double weights[REMEMBERED]


@cython.final
cdef class Boruvka:
    cdef readonly Py_ssize_t component_count, edge_count
    cdef readonly object a, b, edge_keys
    cdef KdTree tree
    cdef Pairing pairing
    cdef list kept
    cdef Py_ssize_t size, slots
    cdef int32_t spread, largest
    cdef double limit, slack
    cdef const int32_t* neighbours
    cdef const double* keys
    cdef bint keys_matter
    # For each point: its lightest edge out weighs between its floor and the weight of the edge to its target.
    cdef double* cores
    cdef double* floors
    cdef double* weights
    cdef int32_t* targets
    cdef uint8_t* neighbours_left
    cdef double* components
    cdef double* old_components
    cdef int32_t* proposals
    # For each component.
    cdef double* bounds
    cdef int32_t* lightest
    cdef int32_t* renamed
    cdef int32_t* sizes
    cdef double* node_cores
    cdef int32_t* node_components

    def __init__(self, KdTree tree, Pairing pairing, spread, slack, search, keys_matter, limit):
        """`keys_matter` if a listed neighbour can be beyond the core distance. Edges are lighter than `limit`."""
        cdef const double* given = <const double*>address(search.cores)
        cdef Py_ssize_t point, padded = tree.leaves * LANES
        self.tree, self.pairing, self.spread, self.slack, self.limit = tree, pairing, spread, slack, limit
        self.size = self.component_count = tree.size
        self.neighbours, self.keys = <const int32_t*>address(search.indices), <const double*>address(search.keys)
        self.slots, self.keys_matter = search.indices.shape[1], keys_matter
        self.a, self.b, self.edge_keys = np.empty(self.size, np.int32), np.empty(self.size, np.int32), np.empty(self.size)
        reals, whole = np.empty(6 * padded + 2 * tree.leaves + 8), np.empty(5 * padded + 6 * tree.leaves, np.int32)
        self.kept = [search, reals, whole]
        self.cores = <double*>aligned(reals)
        self.floors, self.weights, self.bounds = self.cores + padded, self.cores + 2 * padded, self.cores + 3 * padded
        self.components, self.old_components = self.cores + 4 * padded, self.cores + 5 * padded
        self.node_cores = self.cores + 6 * padded
        self.targets = <int32_t*>address(whole)
        self.proposals, self.lightest = self.targets + padded, self.targets + 2 * padded
        self.renamed, self.sizes = self.targets + 3 * padded, self.targets + 4 * padded
        self.node_components = self.targets + 5 * padded
        self.neighbours_left = <uint8_t*>(self.node_components + 2 * tree.leaves)
        for point in range(padded):
            self.cores[point] = given[point] if point < self.size else INFINITY
        for point in range(self.size, padded):
            self.components[point] = self.old_components[point] = EMPTY

    def begin(self, tuple span):
        """The first round needs no search: a neighbour whose core is no larger than a point's own is its best."""
        cdef Py_ssize_t point, slot, start = span[0], stop = span[1]
        cdef int32_t other
        cdef double core
        with nogil:
            for point in range(start, stop):
                core = self.floors[point] = self.weights[point] = self.cores[point]
                self.components[point], self.sizes[point], self.lightest[point] = point, 1, -1
                self.targets[point], self.neighbours_left[point] = -1, core < self.limit
                for slot in range(self.slots if core < self.limit else 0):
                    other = self.neighbours[point * self.slots + slot]
                    if other < 0 or (self.keys_matter and self.keys[point * self.slots + slot] > core):
                        break
                    if other != point and self.cores[other] <= core:
                        self.targets[point], self.lightest[point] = other, point
                        break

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
                one, other = root(parents, component), root(parents, <int32_t>self.components[self.targets[point]])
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
        self.components, self.old_components = self.old_components, self.components

    def refresh(self, tuple span):
        """Rename the components, and bound their lightest edges by those that their points already know."""
        cdef Py_ssize_t leaf, point, start = span[0], stop = span[1]
        cdef int32_t component, common, node
        cdef double least_core
        with nogil:
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                common, least_core = EMPTY, INFINITY
                for point in range(leaf * LANES, min((leaf + 1) * LANES, stop)):
                    component = self.component_of(point)
                    self.components[point] = component
                    if self.cores[point] >= self.limit:
                        continue
                    common, least_core = merged(common, component), min(least_core, self.cores[point])
                    if self.targets[point] < 0 or self.component_of(self.targets[point]) == component:
                        self.targets[point], self.weights[point] = -1, self.limit
                        if self.neighbours_left[point]:
                            self.try_neighbours(point, component)
                    lower_to(self.bounds + component, self.weights[point])
                node = self.tree.node_of_leaf[leaf]
                self.node_components[node], self.node_cores[node] = common, least_core

    cdef inline int32_t component_of(self, Py_ssize_t point) noexcept nogil:
        return self.renamed[<int32_t>self.old_components[point]]

    cdef inline void try_neighbours(self, Py_ssize_t point, int32_t component) noexcept nogil:
        cdef const int32_t* neighbours = self.neighbours + point * self.slots
        cdef double key = self.cores[point], weight, best = self.limit
        cdef int32_t target = -1, other
        cdef Py_ssize_t slot
        for slot in range(self.slots):
            other = neighbours[slot]
            if other < 0:
                key = self.limit
                break
            if self.keys_matter:
                key = max(key, self.keys[point * self.slots + slot])
            weight = max(key, self.cores[other])
            weight = weight if self.component_of(other) != component else INFINITY
            target = other if weight < best else target
            best = min(best, weight)
        self.targets[point], self.weights[point], self.neighbours_left[point] = target, best, target >= 0
        # Whatever is not listed is at least as far as the last that is.
        self.floors[point] = max(self.floors[point], min(best, key))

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
        cdef Traversal traversal = Traversal(self.tree, self.pairing, self.spread)
        cdef Py_ssize_t point = span[0], stop = span[1], end = point
        cdef int32_t component
        cdef Recent recent
        cdef Rule rule
        rule.cores, rule.components, rule.slack = self.cores, self.components, self.slack
        rule.node_cores, rule.node_components = self.node_cores, self.node_components
        with nogil:
            for component in range(REMEMBERED):
                recent.components[component] = -1
            while point < stop:
                component = <int32_t>self.components[point]
                # The others all join something, so the largest component can sit the round out.
                if self.floors[point] <= self.bounds[component] and component != self.largest:
                    if self.floors[point] < self.bound(&recent, component):
                        if not traversal.has_room(point // LANES):
                            end = self.search_group(traversal, &rule, &recent, end)
                        traversal.add(point, point // LANES)
                    elif self.targets[point] >= 0 and self.weights[point] <= self.bounds[component]:
                        self.proposals[end] = point
                        end += 1
                point += step
            if traversal.count:
                end = self.search_group(traversal, &rule, &recent, end)
        return span[0], end

    cdef inline double bound(self, const Recent* recent, int32_t component) noexcept nogil:
        if recent.components[component % REMEMBERED] == component:
            return recent.weights[component % REMEMBERED]
        return self.bounds[component]

    cdef Py_ssize_t search_group(self, Traversal traversal, Rule* rule, Recent* recent, Py_ssize_t end) noexcept nogil:
        cdef int32_t point, component
        cdef int lane, other
        rule.sole_component = <int32_t>self.components[traversal.queries[0]]
        for lane in range(LANES):
            point = traversal.queries[lane if lane < traversal.count else 0]
            component = <int32_t>self.components[point]
            rule.own_cores[lane], rule.own_components[lane] = self.cores[point], component
            rule.weights[lane], rule.targets[lane] = self.weights[point], self.targets[point]
            rule.cutoffs[lane] = min(self.weights[point], self.bound(recent, component) * self.slack)
            rule.floors[lane] = INFINITY
            store(rule.leaf_floors[lane], every(INFINITY))
            if component != rule.sole_component:
                rule.sole_component = SEVERAL
        traversal.search(rule)
        for lane in range(traversal.count):
            point, component = traversal.queries[lane], <int32_t>rule.own_components[lane]
            self.floors[point] = max(self.floors[point], min(rule.floors[lane], lowest(load(rule.leaf_floors[lane]))))
            self.weights[point], self.targets[point] = rule.weights[lane], rule.targets[lane]
            if rule.targets[lane] >= 0 and rule.weights[lane] <= self.bound(recent, component):
                recent.components[component % REMEMBERED] = component
                recent.weights[component % REMEMBERED] = rule.weights[lane]
                self.proposals[end] = point
                end += 1
        traversal.count = 0
        return end

    def choose(self, list spans):
        """Keep each component's lightest proposal. Returns whether there was any."""
        cdef Py_ssize_t start, end, index
        cdef int32_t point, component
        cdef bint found = False
        for start, end in spans:
            for index in range(start, end):
                point = self.proposals[index]
                component = <int32_t>self.components[point]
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
