"""Borůvka's spanning forest: in each round, every component takes its lightest edge.

The edges do not depend on the threads' number or timing: they share nothing that changes during a search.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.memory cimport address, aligned, prefetch
from isopleth.algorithms.core.lanes cimport (
    every, first_lane, lanes, least, less, load, load_whole, lowest, magnitude, most, pick, store, sub, where,
)

import numpy as np

include "nearest_outside.pxi"
include "components.pxi"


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
    PILOT_LEAVES = 4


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
    cdef readonly Components forest
    cdef KdTree tree
    cdef object index
    cdef list kept
    cdef Py_ssize_t slots
    cdef double limit, slack
    cdef const int32_t* neighbours
    cdef const double* surrogates
    cdef const double* radii
    # For each leaf, the points that may still have a target or a listed neighbour in another component.
    cdef int32_t* listed
    # For each point: its lightest edge out weighs between its floor and the weight of the edge to its target.
    # A point with no target is its own.
    cdef const double* given_cores
    cdef double* cores
    cdef double* floors
    cdef double* weights
    cdef int32_t* targets
    cdef const int32_t* components
    cdef int32_t* proposals
    # For each component.
    cdef double* bounds
    cdef int32_t* lightest
    # For each node.
    cdef double* node_cores
    cdef int32_t* node_components

    def __init__(self, index, slack, search, limit):
        """Edges are lighter than `limit`."""
        cdef KdTree tree = index.tree
        cdef Py_ssize_t point, padded = tree.leaves * LANES
        self.index, self.tree, self.slack, self.limit = index, tree, slack, limit
        self.forest = Components(tree.size)
        self.components = self.forest.of_point
        self.neighbours, self.surrogates = <const int32_t*>address(search.indices), <const double*>address(search.surrogates)
        self.slots, self.radii = search.indices.shape[1], <const double*>address(search.radii)
        reals, whole = np.empty(4 * padded + 2 * tree.leaves + 8), np.empty(3 * padded + 3 * tree.leaves, np.int32)
        self.kept = [search, reals, whole]
        self.given_cores, self.cores = <const double*>address(search.cores), <double*>aligned(reals)
        self.floors, self.weights = self.cores + padded, self.cores + 2 * padded
        self.node_cores = self.cores + 3 * padded
        self.bounds = self.node_cores + 2 * tree.leaves
        self.targets = <int32_t*>address(whole)
        self.proposals, self.lightest = self.targets + padded, self.targets + 2 * padded
        self.listed = self.targets + 3 * padded
        self.node_components = self.listed + tree.leaves
        for point in range(tree.size, padded):
            self.cores[point] = self.floors[point] = INFINITY

    def begin(self, tuple span):
        """The first round needs no search: a neighbour whose core is smaller than a point's own is its best."""
        cdef const int64_t* cores = <const int64_t*>self.given_cores
        cdef Py_ssize_t point, slot, leaf, slots = self.slots, start = span[0], stop = span[1]
        cdef int32_t other, target
        with nogil:
            for point in range(start, stop):
                self.cores[point] = self.floors[point] = self.given_cores[point]
                target = point
                for slot in reversed(range(point * slots, point * slots + self.slots_in_core(point))):
                    other = self.neighbours[slot]
                    # Equal cores go by number, so no edges close a cycle.
                    if cores[other] < cores[point] + (other < point):
                        target = other
                        break
                self.targets[point] = target
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                self.node_cores[self.tree.node_of_leaf[leaf]] = lowest(load(self.cores + leaf * LANES))
                self.listed[leaf] = less(load(self.cores + leaf * LANES), every(self.limit))

    cdef inline Py_ssize_t slots_in_core(self, Py_ssize_t point) noexcept nogil:
        cdef Py_ssize_t slot, count = 0
        if self.cores[point] >= self.limit:
            return 0
        if self.radii[point] == self.cores[point]:
            return self.slots
        for slot in range(point * self.slots, (point + 1) * self.slots):
            count += self.surrogates[slot] <= self.cores[point]
        return count

    def join_first(self):
        with nogil:
            self.forest.begin(self.targets, self.cores)
            self.open_round()

    def join(self):
        with nogil:
            self.forest.join(self.lightest, self.targets, self.weights)
            self.open_round()

    cdef void open_round(self) noexcept nogil:
        cdef int32_t component
        for component in range(self.forest.count):
            self.bounds[component], self.lightest[component] = self.limit, -1
        # The others all join something, so the largest component can sit the round out.
        self.bounds[self.forest.largest()] = -1

    def refresh(self, tuple span):
        """Bound the components' lightest edges by those that their points already know.

        A point whose floor is above the bound is left until it matters, with a target that may be spent.
        """
        cdef Py_ssize_t leaf, point, index, start = span[0], stop = span[1], count = 0
        cdef int32_t* spent = self.proposals + start
        cdef unsigned waiting
        cdef bint is_spent
        with nogil:
            for leaf in range(start // LANES, (stop + LANES - 1) // LANES):
                self.summarise_leaf(leaf)
                waiting = self.listed[leaf] and self.listed[leaf] & self.contenders(leaf)
                while waiting:
                    point = leaf * LANES + first_lane(waiting)
                    waiting &= waiting - 1
                    is_spent = self.components[self.targets[point]] == self.components[point]
                    spent[count] = point
                    count += is_spent
                    lower_to(self.bounds + self.components[point], INFINITY if is_spent else self.weights[point])
            for index in range(count):
                prefetch(self.neighbours + spent[min(index + 12, count - 1)] * self.slots)
                point = spent[index]
                if self.floors[point] <= self.bounds[self.components[point]]:
                    self.try_neighbours(point)
                    lower_to(self.bounds + self.components[point], self.weights[point])

    cdef inline unsigned contenders(self, Py_ssize_t leaf) noexcept nogil:
        # The leaf's points whose floor is within their component's bound.
        cdef int32_t component = self.node_components[self.tree.node_of_leaf[leaf]]
        cdef int lane
        cdef const double* floors = self.floors + leaf * LANES
        cdef unsigned found = 0
        if component >= 0:
            found = ~less(every(self.bounds[component]), load(floors))
        elif component == MIXED:
            for lane in range(LANES):
                found |= (floors[lane] <= self.bounds[self.components[leaf * LANES + lane]]) << lane
        return found & less(load(floors), every(self.limit))

    cdef inline void try_neighbours(self, Py_ssize_t point) noexcept nogil:
        cdef const int64_t* cores = <const int64_t*>self.cores
        cdef const int64_t* surrogates = <const int64_t*>self.surrogates + point * self.slots
        cdef const int32_t* neighbours = self.neighbours + point * self.slots
        cdef int32_t component = self.components[point], target = point, other
        cdef bint keys_matter = self.radii[point] > self.cores[point]
        cdef int64_t weight, key = cores[point]
        cdef Ordered best
        cdef Py_ssize_t slot
        best.value = self.limit
        for slot in range(self.slots):
            other = neighbours[slot]
            if keys_matter:
                if other < 0:
                    break
                key = max(key, surrogates[slot])
            weight = max(key, cores[other]) | <int64_t>(-<uint64_t>(self.components[other] == component) >> 1)
            target ^= (target ^ other) & -(weight < best.bits)
            best.bits = min(best.bits, weight)
        self.targets[point], self.weights[point] = target, best.value
        self.listed[point // LANES] &= ~((target == point) << (point % LANES))
        # Whatever is not listed is at least as far as the last that is.
        self.floors[point] = max(self.floors[point], min(best.value, self.radii[point]))

    cdef inline void summarise_leaf(self, Py_ssize_t leaf) noexcept nogil:
        cdef lanes components = load_whole(self.components + leaf * LANES)
        cdef unsigned usable = less(load(self.cores + leaf * LANES), every(self.limit))
        cdef int32_t first = self.components[leaf * LANES + first_lane(usable | 0x8000)]
        cdef unsigned others = less(every(0), magnitude(sub(components, every(first))))
        cdef int32_t node = self.tree.node_of_leaf[leaf]
        self.node_components[node] = EMPTY if not usable else MIXED if usable & others else first

    def summarise_nodes(self):
        cdef const Node* nodes = self.tree.nodes
        cdef int32_t node, right
        for node in range(2 * self.tree.leaves - 2, -1, -1):
            if nodes[node].leaves > 1:
                right = nodes[node].right
                self.node_components[node] = merged(self.node_components[node + 1], self.node_components[right])
                self.node_cores[node] = min(self.node_cores[node + 1], self.node_cores[right])

    def search(self, bint pilot, tuple span):
        """Search from the contenders; as a `pilot`, from a few of them. Returns the proposals' span."""
        cdef Py_ssize_t leaf, point, end = span[0], stop = span[1], step = PILOT_LEAVES if pilot else 1
        cdef Py_ssize_t most_queries = (stop - end) // (LANES * step if pilot else 1) + 1
        cdef Traversal traversal = Traversal(self.index, self.index.own.pairing, most_queries)
        cdef int32_t component
        cdef unsigned waiting
        cdef Recent recent
        with nogil:
            for component in range(REMEMBERED):
                recent.components[component] = -1
            leaf = end // LANES
            while leaf * LANES < stop:
                waiting = self.contenders(leaf) & (1 << (leaf // step % LANES) if pilot else 0xFFFF)
                while waiting:
                    point = leaf * LANES + first_lane(waiting)
                    waiting &= waiting - 1
                    component = self.components[point]
                    if self.floors[point] < self.bound(&recent, component):
                        while not traversal.add(point, leaf):
                            end = self.search_groups(traversal, &recent, end)
                    elif self.targets[point] != point and self.weights[point] <= self.bounds[component]:
                        self.proposals[end] = point
                        end += 1
                leaf += step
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
            # A kernel drops a pair at the cutoff, with no word of how far past it the pair is.
            floor = min(rule.floors[lane], lowest(load(rule.leaf_floors[lane]))) if group.screened else 0
            self.floors[point] = max(self.floors[point], floor, rule.cutoffs[lane])
            self.weights[point], self.targets[point] = rule.weights[lane], rule.targets[lane]
            if rule.targets[lane] == point:
                continue
            self.listed[point // LANES] |= 1 << (point % LANES)
            if rule.weights[lane] <= self.bound(recent, component):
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
